#include "engine/frontend/sql/literals.h"

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/values/notations.h"
#include "engine/values/text_hash.h"
#include "engine/values/timestamps.h"

namespace duet::sql {
namespace {

bool AreDigits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Returns whether there was a minus.
bool TakeSign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

std::optional<Term> ReadNumeric(std::string_view text, Place place) {
  const bool is_negative = TakeSign(text);
  std::int64_t scale = 0;
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view exponent = text.substr(mark + 1);
    const bool is_small = TakeSign(exponent);
    if (!AreDigits(exponent)) return std::nullopt;
    scale = static_cast<std::int64_t>(std::min<std::uint64_t>(ParseUnsigned(exponent).value_or(kMiB), kMiB));
    if (!is_small) scale = -scale;
    text = text.substr(0, mark);
  }
  std::string digits(text);
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    scale += static_cast<std::int64_t>(digits.size() - point);
  }
  if (!AreDigits(digits)) return std::nullopt;
  if (scale > kMaxDecimalPlaces || std::ssize(digits) - std::min<std::int64_t>(scale, 0) > kMaxPrecision) {
    Fail(place, "a numeric has at most {} digits, and {} after the point; write a float like '1e-200'::float8",
         Grouped(kMaxPrecision), kMaxDecimalPlaces);
  }
  const mpz_class number = mpz_class(digits, 10) * PowerOfTen(std::max<std::int64_t>(-scale, 0));
  return NumberTerm(is_negative ? -number : number, NumericType(std::max<std::int64_t>(scale, 0)), place);
}

std::optional<mpz_class> ReadBoolean(std::string_view text) {
  const std::string word = Lowercase(text);
  if (IsAmong(word, "t tr tru true y ye yes on 1")) return 1;
  if (IsAmong(word, "f fa fal fals false n no of off 0")) return 0;
  return std::nullopt;
}

std::optional<mpz_class> ReadUuid(std::string_view text) {
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  std::string digits;
  for (const std::string_view group : Split(text, '-')) {
    if (group.empty() || group.size() % 4 != 0) return std::nullopt;
    digits += group;
  }
  std::array<std::uint8_t, 16> bytes{};
  if (!FromHex(digits, bytes)) return std::nullopt;
  return mpz_class(digits, 16);
}

// The engine's readers throw words that are meant for the cell of a table.
template <typename Read>
std::optional<mpz_class> Attempt(Read read) {
  try {
    return mpz_class(read());
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

std::optional<mpz_class> ReadNumber(std::string_view written, Kind kind, Place place) {
  const std::string_view text = Trim(written);
  switch (kind) {
    case Kind::kBoolean:
      return ReadBoolean(text);
    case Kind::kReal:
    case Kind::kDouble:
      return Attempt([&] { return ParseFloat(text, kind == Kind::kReal ? kF32 : kF64); });
    case Kind::kDate:
      return ParseDate(text);
    case Kind::kTimestampTz:
      if (auto moment = Attempt([&] { return ParseTimestamp(text, kTimestampWithZone); })) return moment;
      [[fallthrough]];
    case Kind::kTimestamp:
      return Attempt([&] { return ParseTimestamp(text, kTimestamp); });
    case Kind::kUuid:
      return ReadUuid(written);
    default:
      if (std::string_view digits = text; TakeSign(digits), !AreDigits(digits)) return std::nullopt;
      mpz_class number = ReadNumeric(text, place).value().value->number;
      if (!Holds({kind}, number)) Fail(place, "{} is out of range for {}", Quoted(text), SqlType{kind}.name());
      return number;
  }
}

std::string_view ExampleOf(Kind kind) {
  switch (kind) {
    case Kind::kBoolean:
      return "true";
    case Kind::kDate:
      return "'2026-03-01'";
    case Kind::kTimestamp:
      return "'2026-03-01 09:15:00', with no offset";
    case Kind::kTimestampTz:
      return "'2026-03-01 09:15:00+01:00'";
    case Kind::kUuid:
      return "'123e4567-e89b-12d3-a456-426614174000'";
    default:
      return SqlType{kind}.is_integer() ? "-12" : "-12.5";
  }
}

// Tables' texts are in NFC, so a literal must be too. The bars keep its spaces, and combine with nothing.
std::string Composed(std::string_view text, Place place) {
  try {
    CheckCharactersAreKnown(text);
    const SecretBytes normal = NormalText(fmt::format("|{}|", text), false);
    return {normal.begin() + 1, normal.end() - 1};
  } catch (const BadInput& error) {
    Fail(place, "this text {}", error.what());
  }
}

}  // namespace

Term NullTerm(SqlType type, Place place) {
  // Any bound is true of NULL, and the least one leaves that of a CASE to its other results.
  if (type.is_text() && type.characters == 0) type.characters = 1;
  return {Expression({.function = Function::kConstant, .type = type, .is_null = true, .line = place.line}), place};
}

Term UntypedNull(Place place) {
  return {.value = NullTerm(kTextType, place).value, .place = place, .is_unknown = true};
}

Term NumberTerm(const mpz_class& number, SqlType type, Place place) {
  return {Expression({.function = Function::kConstant, .type = type, .number = number, .line = place.line}), place};
}

Term TextTerm(std::string text, Place place) {
  const auto characters = std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
  const SqlType type{.kind = Kind::kText, .characters = std::max<std::uint32_t>(characters, 1)};
  const bool ends_in_space = text.ends_with(' ');
  return {
      .value = Expression({.function = Function::kConstant, .type = type, .text = std::move(text), .line = place.line}),
      .place = place,
      .may_end_in_space = ends_in_space};
}

Term LiteralOf(const Node& node) {
  if (const Node* integer = node.Find("ival")) return NumberTerm(integer->Number("ival"), kIntegerType, node.place);
  if (const Node* truth = node.Find("boolval")) return NumberTerm(truth->Number("boolval"), kBooleanType, node.place);
  if (const Node* number = node.Find("fval")) {
    const std::string_view text = number->Text("fval");
    Term term = ReadLiteral(text, Kind::kNumeric, node.place);
    for (const SqlType type : {kIntegerType, kBigintType}) {
      if (text.find_first_of(".eE") == std::string_view::npos && Holds(type, term.value->number))
        return NumberTerm(term.value->number, type, node.place);
    }
    return term;
  }
  if (node.Has("isnull")) return UntypedNull(node.place);
  Term term = TextTerm(Composed(node["sval"].Text("sval"), node.place), node.place);
  term.is_unknown = true;
  return term;
}

Term ReadLiteral(std::string_view text, Kind kind, Place place) {
  if (kind == Kind::kInterval) return ReadInterval(text, "", place);
  if (kind == Kind::kNumeric) {
    if (std::optional<Term> term = ReadNumeric(Trim(text), place)) return *term;
  } else if (const std::optional<mpz_class> number = ReadNumber(text, kind, place)) {
    return NumberTerm(*number, {kind}, place);
  }
  Fail(place, "{} cannot be read as {}; write it like {}", Quoted(text), SqlType{kind}.name(), ExampleOf(kind));
}

mpz_class PowerOfTen(std::uint32_t exponent) {
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), 10, exponent);
  return power;
}

bool Holds(SqlType type, const mpz_class& number) {
  const auto within_calendar = [&](std::int64_t units_in_day) {
    return number >= DaysOfDate(1, 1, 1).value() * units_in_day &&
           number < (DaysOfDate(9999, 12, 31).value() + 1) * units_in_day;
  };
  if (type.kind == Kind::kDate) return within_calendar(1);
  if (type.is_timestamp()) return within_calendar(kMicrosecondsInDay);
  if (type.kind == Kind::kNumeric) return abs(number) < PowerOfTen(type.precision > 0 ? type.precision : kMaxPrecision);
  if (type.kind == Kind::kSmallint) return number.fits_sshort_p();
  return type.kind == Kind::kInteger ? number.fits_sint_p() : number.fits_slong_p();
}

}  // namespace duet::sql
