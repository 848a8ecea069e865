// Numbers, dates and truth values as spreadsheets write them. Each function takes a trimmed cell, and gives it as
// Column::AppendText takes it, or nothing if it is not written in that way.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace duet {

// With `mark` before its fraction. Digits may be grouped by the other of '.' and ',', by spaces or by apostrophes.
std::optional<std::string> PlainNumber(std::string_view cell, char mark);
// Writes out an exponent, as in 1e-05. One that stands for zeros before the point is left as it is, since that number
// may have been rounded.
std::string WithoutExponent(const std::string& number);

enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst, kYearFirst };

struct DateParts {
  std::uint64_t year;
  std::uint64_t month;
  std::uint64_t day;
  bool lacks_century;
};
// The order counts only where a long year or a month's name does not settle it. The parts may name no day.
std::optional<DateParts> PartsOfDate(std::string_view cell, DateOrder order);

std::optional<std::string> PlainTruth(std::string_view cell);

}  // namespace duet
