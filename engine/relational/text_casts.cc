#include "engine/relational/text_casts.h"

#include <algorithm>
#include <charconv>

#include "engine/base/ascii.h"
#include "engine/base/text.h"
#include "engine/ir/graph.h"
#include "engine/relational/sql_notations.h"
#include "engine/relational/text_functions.h"
#include "engine/values/column_rules.h"
#include "engine/values/notations.h"
#include "engine/values/timestamps.h"

namespace duet::relational {
namespace {

constexpr std::string_view kSpacesAroundValues = " \t\n\r\v\f";

// Removes a sign, and tells whether it was a minus.
bool TakeMinus(std::string_view& text) {
  const bool is_minus = text.starts_with('-');
  if (is_minus || text.starts_with('+')) text.remove_prefix(1);
  return is_minus;
}

std::string_view TakeDigitsOfCast(std::string_view& text) {
  const auto count = static_cast<std::size_t>(std::ranges::find_if_not(text, ascii::IsDigit) - text.begin());
  return std::exchange(text, text.substr(count)).substr(0, count);
}

std::optional<std::int64_t> IntegerInText(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

void AppendWordOfCast(std::int64_t number, Column& column) {
  std::ranges::copy(AsBytes(std::span(&number, 1)).first(column.stride()), column.AppendZeros(1).begin());
}

bool AppendIntegerOfText(std::string_view text, Column& column) {
  const std::optional<std::int64_t> number = IntegerInText(text);
  if (!number || (*number < 0 ? ~*number : *number) >> (column.width() - 1) != 0) return false;
  AppendWordOfCast(*number, column);
  return true;
}

// Only the digits that the type keeps are read, and the next one, which rounds them away from zero.
bool AppendNumericOfText(std::string_view text, const SqlType& type, Column& column) {
  constexpr std::int64_t kMostExponent = 1'000;
  const bool is_negative = TakeMinus(text);
  const std::string_view whole = TakeDigitsOfCast(text);
  if (text.starts_with('.')) text.remove_prefix(1);
  const std::string_view fraction = TakeDigitsOfCast(text);
  const bool has_exponent = text.starts_with('e') || text.starts_with('E');
  const std::optional<std::int64_t> exponent = has_exponent ? IntegerInText(text.substr(1)) : 0;
  if ((whole.empty() && fraction.empty()) || (!has_exponent && !text.empty())) return false;
  if (!exponent || *exponent > kMostExponent || *exponent < -kMostExponent) return false;
  const auto digit = [&](std::int64_t place) {
    if (place < 0 || place >= std::ssize(whole) + std::ssize(fraction)) return 0;
    return (place < std::ssize(whole) ? whole[place] : fraction[place - whole.size()]) - '0';
  };
  const std::int64_t kept = std::ssize(whole) + *exponent + type.scale;
  mpz_class number;
  for (std::int64_t place = 0; place < kept; ++place) {
    if (kept - place > type.precision && digit(place) != 0) return false;
    number *= 10;
    number += digit(place);
  }
  if (digit(kept) >= 5 && (++number).get_str().size() > type.precision) return false;
  if (is_negative) number = BitsOfValue(-number, column.width());
  mpz_export(column.AppendZeros(1).data(), nullptr, -1, 1, 0, 0, number.get_mpz_t());
  return true;
}

bool AppendFloatOfText(std::string_view text, Column& column) {
  // An exception for each row of a column of words would take seconds.
  if (text.empty() || (!ascii::IsDigit(text.back()) && !ascii::HasAny("fFyYnN.", text.back()))) return false;
  AppendWordOfCast(static_cast<std::int64_t>(ParseFloat(text, column.type())), column);
  return true;
}

// A timestamp and a date take no notice of an offset, and a timestamptz without one is in UTC.
bool AppendTimeOfText(std::string_view text, const SqlType& type, Column& column) {
  const auto [date, time] = SplitAtTime(text);
  const std::optional<std::int64_t> days = ParseDate(date);
  if (!days || time.find(',') != std::string_view::npos) return false;
  const std::size_t zone = time.find_first_of("+-zZuUgG");
  const bool has_zone = zone != std::string_view::npos;
  const std::int64_t instant = ParseTimestamp(text, has_zone ? kTimestampWithZone : kTimestamp);
  const std::int64_t on_clock =
      has_zone ? ParseTimestamp(text.substr(0, text.size() - time.size() + zone), kTimestamp) : instant;
  AppendWordOfCast(type.kind == SqlType::Kind::kDate        ? *days
                   : type.kind == SqlType::Kind::kTimestamp ? on_clock
                                                            : instant,
                   column);
  return true;
}

}  // namespace

bool AppendCastOfText(std::string_view text, const SqlType& type, Column& column) {
  if (type.kind == SqlType::Kind::kUuid) {
    const std::optional<Uuid> uuid = ParseUuid(text);
    if (uuid) std::ranges::copy(*uuid, column.AppendZeros(1).begin());
    return uuid.has_value();
  }
  text = TrimEndOfText(TrimStartOfText(text, kSpacesAroundValues), kSpacesAroundValues);
  if (type.is_integer()) return AppendIntegerOfText(text, column);
  if (type.kind == SqlType::Kind::kNumeric) return AppendNumericOfText(text, type, column);
  if (type.kind == SqlType::Kind::kBoolean) {
    const std::optional<std::string_view> truth = SqlTruth(text);
    if (truth) AppendWordOfCast(*truth == "1" ? 1 : 0, column);
    return truth.has_value();
  }
  try {
    return type.is_float() ? AppendFloatOfText(text, column) : AppendTimeOfText(text, type, column);
  } catch (const BadInput&) {
    return false;
  }
}

// PostgreSQL prints a boolean as t or f, and casts it to the whole word.
std::string CastToText(const Column& column, std::size_t row) {
  return column.type().is_bool() ? column.Text(row) : SqlText(column, row);
}

}  // namespace duet::relational
