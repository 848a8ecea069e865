// Reading and writing the small pieces of text that people type and see.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/bytes.h"
#include "engine/base/printable.h"

namespace duet {

// A file's bytes as UTF-8 with "\n" line ends, whether it was saved with a byte-order mark, as UTF-16, or with the line
// ends of another system.
std::string DecodeText(std::string bytes);

inline std::string_view Trim(std::string_view text) {
  const auto is_space = [](char c) { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}
// Of ASCII letters alone.
std::string Lowercase(std::string_view text);
std::vector<std::string_view> Split(std::string_view text, char separator);
// The letters to add, remove or change to get from one word to the other.
std::size_t SpellingDistance(std::string_view a, std::string_view b);
std::string ToHex(Bytes bytes);
// Returns false unless the digits are exactly those bytes.
bool FromHex(std::string_view digits, MutableBytes bytes);
std::optional<std::uint64_t> ParseUnsigned(std::string_view digits);

// "250ms", "10s", "1h30m", "7d".
std::chrono::milliseconds ParseDuration(std::string_view text);
std::string FormatDuration(std::chrono::milliseconds duration);

// "4096", "500MB", "1.5GiB".
std::uint64_t ParseSize(std::string_view text);
std::string FormatSize(std::uint64_t bytes);
// "1,234,567".
std::string Grouped(std::uint64_t number);
// "1 row", "1,000 rows".
std::string Counted(std::uint64_t count, std::string_view noun);

// "50Mbit", "1Gbit/s", "100Mbps". Returns bits a second.
inline constexpr std::uint64_t kMinBandwidth = 1'000'000;
std::uint64_t ParseBandwidth(std::string_view text);

// "16000000", "16_000_000", "16M".
inline constexpr std::uint64_t kMaxItemCount = 1'000'000'000'000;
std::uint64_t ParseItemCount(std::string_view text);

// Checks the name of a daemon or a peer, or a job's id. These reach logs, labels and resource names, so they are kept
// to characters that need no quoting anywhere.
void CheckName(std::string_view what, std::string_view name);

}  // namespace duet
