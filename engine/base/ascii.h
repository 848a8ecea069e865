// Scans of short texts, eight bytes at a time, for work that is done on every cell of a table.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace duet::ascii {

inline constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

constexpr std::uint64_t InEachByte(std::uint8_t byte) { return byte * std::uint64_t{0x0101010101010101}; }

inline std::uint64_t WordAt(std::string_view text, std::size_t at) {
  std::uint64_t word = 0;
  std::memcpy(&word, text.data() + at, kWordBytes);
  return word;
}

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
// Other than the space.
constexpr bool IsVisible(char c) { return c > ' ' && c <= '~'; }
constexpr char Lower(char c) { return static_cast<char>(c >= 'A' && c <= 'Z' ? c | 0x20 : c); }

// Whether every character is visible or a space.
inline bool IsPrintable(std::string_view text) {
  if (text.size() < kWordBytes) return std::ranges::all_of(text, [](char c) { return c == ' ' || IsVisible(c); });
  std::uint64_t outside = 0;
  for (std::size_t at = 0; at < text.size(); at += kWordBytes) {
    const std::uint64_t word = WordAt(text, std::min(at, text.size() - kWordBytes));
    outside |= word | (word + InEachByte(1)) | (word - InEachByte(' '));
  }
  return (outside & InEachByte(0x80)) == 0;
}

// The text must be ASCII.
inline void CopyInLowerCase(std::string_view text, char* to) {
  if (text.size() < kWordBytes) {
    std::ranges::transform(text, to, Lower);
    return;
  }
  for (std::size_t next = 0; next < text.size(); next += kWordBytes) {
    const std::size_t at = std::min(next, text.size() - kWordBytes);
    std::uint64_t word = WordAt(text, at);
    word |= ((word + InEachByte(0x80 - 'A')) & ~(word + InEachByte(0x7f - 'Z')) & InEachByte(0x80)) >> 2;
    std::memcpy(to + at, &word, kWordBytes);
  }
}

// The first place from `at` on that has one of the characters, or else the size of the text.
inline std::size_t FindAny(std::string_view text, std::size_t at, auto... characters) {
  // A borrow can mark the bytes after a zero one too, but none before it.
  const auto zeros_in = [](std::uint64_t word) { return (word - InEachByte(1)) & ~word & InEachByte(0x80); };
  for (; at + kWordBytes <= text.size(); at += kWordBytes) {
    const std::uint64_t word = WordAt(text, at);
    if (const std::uint64_t found = (zeros_in(word ^ InEachByte(characters)) | ...); found != 0)
      return at + std::countr_zero(found) / 8;
  }
  while (at < text.size() && ((text[at] != characters) && ...)) ++at;
  return at;
}

inline bool HasAny(std::string_view text, auto... characters) { return FindAny(text, 0, characters...) < text.size(); }

}  // namespace duet::ascii
