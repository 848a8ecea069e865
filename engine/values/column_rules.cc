#include "engine/values/column_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/base/text.h"
#include "engine/values/text_hash.h"

namespace duet {
namespace {

constexpr std::int64_t kFirstDayOfYears = -719'162;  // 0001-01-01.
constexpr std::int64_t kDayAfterYears = 2'932'897;   // 10000-01-01.
constexpr std::int64_t kMicrosecondsOfADay = 86'400'000'000;
constexpr auto kEndsOfDigits = [] {
  std::array<std::int64_t, 19> powers{1};
  for (std::size_t digits = 1; digits < powers.size(); ++digits) powers[digits] = 10 * powers[digits - 1];
  return powers;
}();

template <typename Word>
void CheckWords(const ColumnRules& rules, const Column& column, std::size_t first, std::int64_t low, std::int64_t end) {
  const Bytes bytes = column.bytes();
  for (std::size_t at = first * sizeof(Word); at < bytes.size(); at += sizeof(Word)) {
    Word value = 0;
    std::memcpy(&value, &bytes[at], sizeof(value));
    if (value < low || value >= end) FailToFit(rules, column, at / sizeof(Word));
  }
}

// The digits of a number, without the zero before the point of a fraction.
std::size_t DigitsIn(std::string_view number) {
  number.remove_prefix(std::min(number.find_first_not_of("-0."), number.size()));
  return number.size() - std::ranges::count(number, '.');
}

std::string RangeByRules(const ColumnRules& rules, const Column& column) {
  if (column.format() == kDate || column.format().is_timestamp()) return "the years 1 to 9999";
  if (rules.digits == 0) return column.type().range();
  const std::int64_t whole = std::int64_t{rules.digits} - column.format().places;
  return whole > 0 ? fmt::format("{} before the point", Counted(whole, "digit"))
                   : fmt::format("sizes below 10^{}", whole);
}

}  // namespace

void FailToFit(const ColumnRules& rules, const Column& column, std::size_t row) {
  column.FailAt(row, fmt::format("is out of range: {} holds {}", rules.type, RangeByRules(rules, column)));
}

void CheckRowsFit(const ColumnRules& rules, const Column& column, std::size_t first) {
  if (column.format() == kDate) return CheckWords<std::int32_t>(rules, column, first, kFirstDayOfYears, kDayAfterYears);
  if (column.format().is_timestamp()) {
    return CheckWords<std::int64_t>(rules, column, first, kFirstDayOfYears * kMicrosecondsOfADay,
                                    kDayAfterYears * kMicrosecondsOfADay);
  }
  if (rules.digits == 0) return;
  if (column.width() > 64) {
    for (std::size_t row = first; row < column.rows(); ++row) {
      if (DigitsIn(column.Text(row)) > rules.digits) FailToFit(rules, column, row);
    }
    return;
  }
  const std::int64_t end = kEndsOfDigits.at(rules.digits);
  if (column.width() == 32) return CheckWords<std::int32_t>(rules, column, first, 1 - end, end);
  CheckWords<std::int64_t>(rules, column, first, 1 - end, end);
}

void CheckTextFits(const ColumnRules& rules, std::string_view text) {
  if (text.find('\0') != std::string_view::npos)
    throw BadInput("has the character U+0000, which {} cannot hold", rules.type);
  if (rules.characters > 0 && text.size() > rules.characters && CharactersInUtf8(text) > rules.characters)
    throw BadInput("has more characters than its type, {}", rules.type);
}

std::optional<std::string_view> SqlTruth(std::string_view text) {
  const std::string word = Lowercase(Trim(text).substr(0, sizeof("false")));
  const auto starts = [&](std::string_view whole) { return !word.empty() && whole.starts_with(word); };
  if (starts("true") || starts("yes") || word == "on" || word == "1") return "1";
  if (starts("false") || starts("no") || word == "of" || word == "off" || word == "0") return "0";
  return std::nullopt;
}

std::string_view SqlSpelling(std::string_view text, const Column& column) {
  return column.type().is_bool() ? SqlTruth(text).value_or(text) : text;
}

}  // namespace duet
