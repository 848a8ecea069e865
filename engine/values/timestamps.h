// How timestamps are written outside a program: ISO 8601 and RFC 3339, as databases, data frames and spreadsheets do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/values/type.h"

namespace duet {

// The microseconds since 1970 of "2026-03-01 09:15:00" or "2026-03-01T09:15:00.25+01:00". Throws BadInput, with words
// that follow the value's name and never hold the value.
std::int64_t ParseTimestamp(std::string_view text, Format format);
// Nothing outside the years 1 to 9999.
std::optional<std::string> FormatTimestamp(std::int64_t microseconds, Format format);

// A text that is cut before its time of day, which is empty if it has none.
struct DateAndTime {
  std::string_view date;
  std::string_view time;
};
DateAndTime SplitAtTime(std::string_view text);

// Follows the name of a date that has one.
inline constexpr std::string_view kHasTimeOfDay =
    "has a time of day, which a date cannot hold; declare its input as i64 with the format timestamp, or timestamptz "
    "if it has an offset, and take the day with to_date";

}  // namespace duet
