// How floats, dates and uuids are written outside a program.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/bytes.h"
#include "engine/values/type.h"

namespace duet {

// The bits of the nearest float to "1.5", "-2e-3", "inf" or "nan". Throws BadInput, with words that follow the value's
// name and never hold the value.
std::uint64_t ParseFloat(std::string_view text, Type type);
// The shortest text that reads back as those bits.
std::string FormatFloat(std::uint64_t bits, Type type);
std::uint64_t WithCanonicalNan(std::uint64_t bits, Type type);

// Days since 1970-01-01, for the years 1 to 9999. Nothing if there is no such day.
std::optional<std::int64_t> DaysOfDate(std::uint64_t year, std::uint64_t month, std::uint64_t day);
// From and to "2026-03-01".
std::optional<std::int64_t> ParseDate(std::string_view text);
std::optional<std::string> FormatDate(std::int64_t days);

// The bytes of a u128, whose highest digits are those that are written first.
using Uuid = std::array<std::uint8_t, 16>;
// As PostgreSQL reads one: in any case, perhaps in braces, and with a hyphen or none after each four digits.
std::optional<Uuid> ParseUuid(std::string_view text);
std::string FormatUuid(Bytes uuid);

// A date or a timestamp outside those years is written as its number and then one of these.
inline constexpr std::string_view kDaysSuffix = " days";
inline constexpr std::string_view kSecondsSuffix = " seconds";

}  // namespace duet
