#include "engine/base/text.h"

#include <sodium.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "engine/base/decoder.h"
#include "engine/base/errors.h"

namespace duet {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t scale;
};

constexpr auto kTimeUnits =
    std::to_array<Unit>({{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}});
constexpr auto kSizeUnits = std::to_array<Unit>({{"", 1},
                                                 {"b", 1},
                                                 {"kb", 1000},
                                                 {"mb", 1'000'000},
                                                 {"gb", 1'000'000'000},
                                                 {"tb", 1'000'000'000'000},
                                                 {"kib", kKiB},
                                                 {"mib", kMiB},
                                                 {"gib", kGiB},
                                                 {"tib", 1024 * kGiB}});
constexpr auto kRateUnits = std::to_array<Unit>({{"kbit", 1000},
                                                 {"kbps", 1000},
                                                 {"mbit", 1'000'000},
                                                 {"mbps", 1'000'000},
                                                 {"gbit", 1'000'000'000},
                                                 {"gbps", 1'000'000'000}});
constexpr auto kCountUnits = std::to_array<Unit>({{"", 1}, {"k", 1000}, {"m", 1'000'000}, {"g", 1'000'000'000}});
constexpr double kLongestMilliseconds = 3650.0 * 86'400'000;
constexpr double kLargestSize = 1e18;
constexpr std::size_t kLongestName = 128;

bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool IsLetterOrDigit(char c) { return IsLetter(c) || (c >= '0' && c <= '9'); }

// Removes a number and its unit from the front of `text`.
std::optional<double> TakeQuantity(std::string_view& text, std::span<const Unit> units) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (error != std::errc() || !(number >= 0)) return std::nullopt;
  text = Trim(text.substr(end - text.data()));
  std::string name;
  for (; !text.empty() && IsLetter(text.front()); text.remove_prefix(1))
    name += static_cast<char>(std::tolower(text.front()));
  text = Trim(text);
  const auto unit = std::ranges::find(units, name, &Unit::name);
  if (unit == units.end()) return std::nullopt;
  return number * static_cast<double>(unit->scale);
}

}  // namespace

std::string DecodeText(std::string bytes) {
  // Text with no mark is UTF-8 already. Its reader refuses other bytes, except in a comment, where they do no harm.
  std::string_view rest = bytes;
  if (const std::optional<std::string> encoding = TakeByteOrderMark(rest)) {
    std::string text;
    Decoder(*encoding).Convert(rest, true, text);
    bytes = std::move(text);
  }
  std::size_t kept = bytes.find('\r');
  if (kept == std::string::npos) return bytes;
  for (std::size_t at = kept; at < bytes.size(); ++at) {
    const char c = bytes[at];
    if (c != '\r' || bytes[at + 1] != '\n') bytes[kept++] = c == '\r' ? '\n' : c;
  }
  bytes.resize(kept);
  return bytes;
}

std::string Lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(IsLetter(c) ? c | 0x20 : c);
  return lower;
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

std::size_t SpellingDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

std::string ToHex(Bytes bytes) {
  // Without a table, since the bytes may be secret.
  const auto digit = [](int nibble) {
    return static_cast<char>('0' + nibble + (((9 - nibble) >> 4) & ('a' - '0' - 10)));
  };
  std::string text;
  for (const std::uint8_t byte : bytes) text += {digit(byte >> 4), digit(byte & 15)};
  return text;
}

bool FromHex(std::string_view digits, MutableBytes bytes) {
  std::uint8_t unused = 0;  // libsodium takes no null pointer.
  return digits.size() == 2 * bytes.size() &&
         sodium_hex2bin(bytes.empty() ? &unused : bytes.data(), bytes.size(), digits.data(), digits.size(), nullptr,
                        nullptr, nullptr) == 0;
}

std::optional<std::uint64_t> ParseUnsigned(std::string_view digits) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return value;
}

std::chrono::milliseconds ParseDuration(std::string_view text) {
  std::string_view rest = Trim(text);
  double total = 0;
  do {
    const std::optional<double> part = TakeQuantity(rest, kTimeUnits);
    if (!part) throw BadInput("'{}' is not a duration; write it like 500ms, 10s, 5m, 1h30m or 7d", Printable(text));
    total += *part;
  } while (!rest.empty());
  if (total < 1 || total > kLongestMilliseconds) throw BadInput("'{}' is not between 1ms and 3650d", Printable(text));
  return std::chrono::milliseconds(static_cast<std::int64_t>(total));
}

std::string FormatDuration(std::chrono::milliseconds duration) {
  std::string text;
  auto rest = static_cast<std::uint64_t>(duration.count());
  for (const Unit& unit : kTimeUnits) {
    if (rest >= unit.scale) text += fmt::format("{}{}", rest / unit.scale, unit.name);
    rest %= unit.scale;
  }
  return text.empty() ? "0s" : text;
}

std::uint64_t ParseSize(std::string_view text) {
  std::string_view rest = Trim(text);
  const std::optional<double> size = TakeQuantity(rest, kSizeUnits);
  if (!size || !rest.empty() || *size > kLargestSize) {
    throw BadInput("'{}' is not a size; write it like 500MB or 2GiB", Printable(text));
  }
  return static_cast<std::uint64_t>(*size);
}

std::uint64_t ParseBandwidth(std::string_view text) {
  std::string_view rest = Trim(text);
  // "MBps" would be bytes, and is refused.
  const bool in_bytes = rest.find("Bps") != std::string_view::npos;
  const std::optional<double> rate = TakeQuantity(rest, kRateUnits);
  if (!rate || in_bytes || (!rest.empty() && rest != "/s")) {
    throw BadInput("'{}' is not a bandwidth; write it in bits a second, like 50Mbit or 1Gbit", Printable(text));
  }
  if (*rate < kMinBandwidth || *rate > 1e12) throw BadInput("'{}' is not between 1Mbit and 1000Gbit", Printable(text));
  return static_cast<std::uint64_t>(*rate);
}

std::uint64_t ParseItemCount(std::string_view text) {
  std::string digits(Trim(text));
  std::erase(digits, '_');
  std::string_view rest = digits;
  const std::optional<double> count = TakeQuantity(rest, kCountUnits);
  // "1.000" is a thousand in much of the world, so a point needs a unit.
  const bool bare_point = digits.find('.') != std::string::npos && !IsLetter(digits.back());
  if (!count || !rest.empty() || bare_point || *count > kMaxItemCount) {
    throw BadInput("'{}' is not a count from 0 to 1000G; write it like 16000000 or 16M", Printable(text));
  }
  return static_cast<std::uint64_t>(std::llround(*count));
}

std::string Grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t at = digits.size(); at > 3;) digits.insert(at -= 3, 1, ',');
  return digits;
}

std::string Counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", Grouped(count), noun, count == 1 ? "" : "s");
}

std::string FormatSize(std::uint64_t bytes) {
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  constexpr std::array kNames = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const int power = (static_cast<int>(std::bit_width(bytes)) - 1) / 10;
  return fmt::format("{:.4g} {}", static_cast<double>(bytes) / static_cast<double>(1ULL << (10 * power)),
                     kNames.at(power - 1));
}

void CheckName(std::string_view what, std::string_view name) {
  const auto allowed = [](char c) { return IsLetterOrDigit(c) || c == '.' || c == '_' || c == '-' || c == ':'; };
  if (name.empty() || name.size() > kLongestName || !IsLetterOrDigit(name.front()) ||
      !std::ranges::all_of(name, allowed)) {
    throw BadInput(
        "{} '{}' must be 1 to {} ASCII letters, digits, '.', '_', ':' or '-', and start with a letter or a digit", what,
        Printable(name), kLongestName);
  }
}

}  // namespace duet
