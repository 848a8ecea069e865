#include "engine/values/notations.h"
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <chrono>

#include "engine/base/ascii.h"
#include "engine/base/errors.h"
#include "engine/base/secret.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::uint64_t kLastYear = 9999;

template <typename Float>
Float ParseAs(std::string_view text, Type type) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Float value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size())
    throw BadInput("is not a float; write it like -1.5 or 2e-3, with a point and no separators, or as inf or nan");
  if (error != std::errc()) throw BadInput("is out of range: {} holds {}", type.name(), type.range());
  return value;
}

}  // namespace

std::uint64_t ParseFloat(std::string_view text, Type type) {
  return WithCanonicalNan(type == kF32 ? std::bit_cast<std::uint32_t>(ParseAs<float>(text, type))
                                       : std::bit_cast<std::uint64_t>(ParseAs<double>(text, type)),
                          type);
}

std::string FormatFloat(std::uint64_t bits, Type type) {
  bits = WithCanonicalNan(bits, type);
  if (type == kF32) return fmt::to_string(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  return fmt::to_string(std::bit_cast<double>(bits));
}

std::uint64_t WithCanonicalNan(std::uint64_t bits, Type type) {
  const std::uint64_t infinity = type == kF32 ? 0x7f80'0000 : 0x7ff0'0000'0000'0000;
  const std::uint64_t magnitude = bits & ((std::uint64_t{1} << (type.width - 1)) - 1);
  const std::uint64_t is_nan = 0 - ((infinity - magnitude) >> 63);
  return (bits & ~is_nan) | ((infinity | infinity >> 1) & is_nan);
}

std::optional<std::int64_t> DaysOfDate(std::uint64_t year, std::uint64_t month, std::uint64_t day) {
  if (year == 0 || year > kLastYear || month > 12 || day > 31) return std::nullopt;
  const auto date = std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

[[gnu::flatten]] std::optional<std::int64_t> ParseDate(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  bool has_only_digits = true;
  const auto digit = [&](std::size_t place) {
    has_only_digits &= ascii::IsDigit(text[place]);
    return static_cast<std::uint64_t>(text[place] & 0xf);
  };
  const auto pair = [&](std::size_t place) { return 10 * digit(place) + digit(place + 1); };
  const std::optional<std::int64_t> days = DaysOfDate(100 * pair(0) + pair(2), pair(5), pair(8));
  return has_only_digits ? days : std::nullopt;
}

std::optional<std::string> FormatDate(std::int64_t days) {
  if (days < DaysOfDate(1, 1, 1) || days > DaysOfDate(kLastYear, 12, 31)) return std::nullopt;
  const std::chrono::year_month_day date(std::chrono::sys_days{std::chrono::days(days)});
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

std::optional<Uuid> ParseUuid(std::string_view text) {
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  Uuid uuid{};
  for (std::size_t done = 0; done < uuid.size(); done += 2) {
    if (done > 0 && text.starts_with('-')) text.remove_prefix(1);
    if (!FromHex(text.substr(0, 4), std::span(uuid).subspan(done, 2))) return std::nullopt;
    text.remove_prefix(4);
  }
  std::ranges::reverse(uuid);
  return text.empty() ? std::optional(uuid) : std::nullopt;
}

std::string FormatUuid(Bytes uuid) {
  std::string text = ToHex(SecretBytes(uuid.rbegin(), uuid.rend()));
  for (const std::size_t place : {8, 13, 18, 23}) text.insert(place, 1, '-');
  return text;
}

}  // namespace duet
