#include "engine/relational/sql_notations.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <limits>

namespace duet::relational {
namespace {

constexpr std::int64_t kPrintedSecond = 1'000'000;
constexpr std::int64_t kPrintedDay = 86'400 * kPrintedSecond;

template <typename Word>
Word WordInRow(const Column& column, std::size_t row) {
  Word word{};
  std::memcpy(&word, &column.bytes()[row * sizeof(word)], sizeof(word));
  return word;
}

template <typename Float>
std::string FloatInSql(Float value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  std::array<char, 64> text{};
  const auto print = [&](std::chars_format format) {
    return std::string(text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format).ptr);
  };
  const std::string scientific = print(std::chars_format::scientific);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  return exponent < -4 || exponent >= std::numeric_limits<Float>::digits10 ? scientific
                                                                           : print(std::chars_format::fixed);
}

// `time` goes between the date and its era.
std::string DayInSql(std::int64_t days, std::string_view time = "") {
  // The calendar repeats every 400 years, and the library's years end at 32,767.
  constexpr std::int64_t kDaysOfACycle = 146'097;
  const std::chrono::year_month_day date(std::chrono::sys_days{std::chrono::days(days % kDaysOfACycle)});
  const std::int64_t year = static_cast<int>(date.year()) + 400 * (days / kDaysOfACycle);
  return fmt::format("{:04}-{:02}-{:02}{}{}", year > 0 ? year : 1 - year, static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()), time, year > 0 ? "" : " BC");
}

// Of less than a day.
std::string ClockInSql(std::int64_t microseconds) {
  const std::int64_t seconds = microseconds / kPrintedSecond;
  std::string text = fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (microseconds % kPrintedSecond == 0) return text;
  text += fmt::format(".{:06}", microseconds % kPrintedSecond);
  return text.erase(text.find_last_not_of('0') + 1);
}

std::string TimestampInSql(std::int64_t microseconds, Format format) {
  const std::int64_t rest = microseconds % kPrintedDay;
  const std::string clock = ClockInSql(rest < 0 ? rest + kPrintedDay : rest);
  return DayInSql(microseconds / kPrintedDay - (rest < 0 ? 1 : 0),
                  fmt::format(" {}{}", clock, format == kTimestampWithZone ? "+00" : ""));
}

// Whole days are counted apart, as in the difference of two timestamps.
std::string IntervalInSql(std::int64_t microseconds) {
  const std::int64_t days = microseconds / kPrintedDay;
  const std::int64_t rest = microseconds % kPrintedDay;
  std::string clock = fmt::format("{}{}", rest < 0 ? "-" : "", ClockInSql(std::abs(rest)));
  if (days == 0) return clock;
  return fmt::format("{} {}{}{}", days, days == 1 ? "day" : "days", rest == 0 ? "" : " ", rest == 0 ? "" : clock);
}

}  // namespace

std::string SqlText(const Column& column, std::size_t row) {
  const Type type = column.type();
  const Format format = column.format();
  if (type.is_bool()) return column.Bit(row, 0) == 1 ? "t" : "f";
  if (type == kF32) return FloatInSql(WordInRow<float>(column, row));
  if (type == kF64) return FloatInSql(WordInRow<double>(column, row));
  if (type == Signed(32) && format == kDate) return DayInSql(WordInRow<std::int32_t>(column, row));
  if (type == Signed(64) && format.is_timestamp()) return TimestampInSql(WordInRow<std::int64_t>(column, row), format);
  if (type == Signed(64) && format == kInterval) return IntervalInSql(WordInRow<std::int64_t>(column, row));
  return column.Text(row);
}

}  // namespace duet::relational
