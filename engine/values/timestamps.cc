#include "engine/values/timestamps.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/notations.h"

namespace duet {
namespace {

using Microseconds = std::chrono::microseconds;

// Reads what follows the date, from the left. A mistake is remembered until the end.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : text_(text) {}

  // Like "9:15", "09:15:30.25" or "9:15 PM".
  Microseconds TimeOfDay() {
    std::int64_t hour = Number(text_.find(':') == 1 ? 1 : 2, 23);
    is_valid_ = Take(":") && is_valid_;
    Microseconds rest = std::chrono::minutes(Number(2, 59));
    if (Take(":")) {
      rest += std::chrono::seconds(Number(2, 59));
      if (Take(".") || Take(",")) rest += Fraction();
    }
    Take(" ");
    if (const bool is_pm = Take("pm"); is_pm || Take("am")) {
      is_valid_ = is_valid_ && hour >= 1 && hour <= 12;
      hour = hour % 12 + (is_pm ? 12 : 0);
      Take(" ");
    }
    return std::chrono::hours(hour) + rest;
  }

  // Like "Z", "UTC", "+01", "+0100" or "+01:00". Old dates in PostgreSQL have seconds too.
  std::optional<Microseconds> Offset() {
    if (text_.empty()) return std::nullopt;
    if (Take("z") || Take("utc") || Take("gmt")) return Microseconds(0);
    const bool is_behind = Take("-");
    is_valid_ = (is_behind || Take("+")) && is_valid_;
    Microseconds offset = std::chrono::hours(Number(2, 23));
    if (Take(":") || !text_.empty()) offset += std::chrono::minutes(Number(2, 59));
    if (Take(":")) offset += std::chrono::seconds(Number(2, 59));
    return is_behind ? -offset : offset;
  }

  bool has_read_all() const { return is_valid_ && text_.empty(); }

 private:
  // `word` is in lower case, and the text in any.
  bool Take(std::string_view word) {
    const auto same = [](char c, char lower) { return c == lower || (lower >= 'a' && (c | 0x20) == lower); };
    const bool is_next = std::ranges::equal(text_.substr(0, word.size()), word, same);
    if (is_next) text_.remove_prefix(word.size());
    return is_next;
  }

  std::int64_t Number(std::size_t digits, std::uint64_t most) {
    const std::uint64_t number =
        text_.size() < digits ? most + 1 : ParseUnsigned(text_.substr(0, digits)).value_or(most + 1);
    is_valid_ = is_valid_ && number <= most;
    text_.remove_prefix(std::min(digits, text_.size()));
    return static_cast<std::int64_t>(number);
  }

  Microseconds Fraction() {
    const std::string_view digits = text_.substr(0, text_.find_first_not_of("0123456789"));
    text_.remove_prefix(digits.size());
    is_valid_ = is_valid_ && !digits.empty();
    if (digits.find_first_not_of('0', kTimestampPlaces) != std::string_view::npos)
      throw BadInput("is finer than a microsecond; round it to {} places of a second", kTimestampPlaces);
    std::int64_t count = 0;
    for (std::size_t i = 0; i < kTimestampPlaces; ++i) count = 10 * count + (i < digits.size() ? digits[i] - '0' : 0);
    return Microseconds(count);
  }

  std::string_view text_;
  bool is_valid_ = true;
};

}  // namespace

DateAndTime SplitAtTime(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::size_t gap = colon == std::string_view::npos ? colon : text.find_last_of(" Tt", colon);
  if (gap == std::string_view::npos) return {text, ""};
  return {Trim(text.substr(0, gap)), text.substr(gap + 1)};
}

std::int64_t ParseTimestamp(std::string_view text, Format format) {
  const bool needs_offset = format == kTimestampWithZone;
  const auto [date, time] = SplitAtTime(text);
  const std::optional<std::int64_t> days = ParseDate(date);
  TimeScanner scanner(time);
  const Microseconds time_of_day = time.empty() ? Microseconds(0) : scanner.TimeOfDay();
  const std::optional<Microseconds> offset = scanner.Offset();
  if (!days || !scanner.has_read_all())
    throw BadInput("is not a timestamp; write it like 2026-03-01 09:15:00{}", needs_offset ? "+01:00" : "");
  if (needs_offset && !offset) {
    throw BadInput(
        "has no offset from UTC, which a timestamptz needs; write it like 2026-03-01 09:15:00+01:00, or declare its "
        "input with the format timestamp");
  }
  if (!needs_offset && offset)
    throw BadInput(
        "has an offset from UTC, which a timestamp cannot hold; declare its input with the format timestamptz");
  return (std::chrono::days(*days) + time_of_day - offset.value_or(Microseconds(0))).count();
}

std::optional<std::string> FormatTimestamp(std::int64_t microseconds, Format format) {
  constexpr std::int64_t kInADay = Microseconds(std::chrono::days(1)).count();
  const std::int64_t rest = (microseconds % kInADay + kInADay) % kInADay;
  const std::optional<std::string> date = FormatDate(microseconds / kInADay - (microseconds % kInADay < 0 ? 1 : 0));
  if (!date) return std::nullopt;
  const std::chrono::hh_mm_ss time{Microseconds(rest)};
  const std::int64_t fraction = time.subseconds().count();
  return fmt::format("{} {:02}:{:02}:{:02}{}{}", *date, time.hours().count(), time.minutes().count(),
                     time.seconds().count(), fraction == 0 ? "" : fmt::format(".{:06}", fraction),
                     format == kTimestampWithZone ? "+00:00" : "");
}

}  // namespace duet
