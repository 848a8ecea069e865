// Strings of bits held in 64-bit words, lowest bit first.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "engine/base/bytes.h"

namespace duet {

// Writes `count` bits of `from`, from bit `source` on, to `to` at bit `target`. It keeps the bits before those, zeroes
// the rest of the last word that it writes, and touches no word that holds none of the bits.
inline void AppendBits(const std::uint64_t* from, std::uint64_t source, std::uint64_t* to, std::uint64_t target,
                       std::uint64_t count) {
  const auto lowest = [](std::uint64_t word, std::uint64_t bits) { return word & ((std::uint64_t{1} << bits) - 1); };
  // Fewer than 64.
  const auto take = [&](std::uint64_t bits) {
    const std::uint64_t shift = source % 64;
    std::uint64_t word = from[source / 64] >> shift;
    if (shift + bits > 64) word |= from[source / 64 + 1] << (64 - shift);
    source += bits;
    count -= bits;
    return lowest(word, bits);
  };
  to += target / 64;
  if (const std::uint64_t used = target % 64; used > 0 && count > 0) {
    *to = lowest(*to, used) | take(std::min(count, 64 - used)) << used;
    ++to;
  }
  const std::uint64_t words = count / 64;
  const std::uint64_t* start = from + source / 64;
  if (const std::uint64_t shift = source % 64; shift == 0) {
    std::copy_n(start, words, to);
  } else {
    for (std::uint64_t i = 0; i < words; ++i) to[i] = start[i] >> shift | start[i + 1] << (64 - shift);
  }
  source += 64 * words;
  if (count % 64 > 0) to[words] = take(count % 64);
}

// Without the instruction, the compiler's own count may look a secret up in a table.
constexpr std::uint64_t OnesIn(std::uint64_t word) {
  word -= (word >> 1) & 0x5555555555555555;
  word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333);
  return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

// The lowest bit of each byte, eight to a byte. The product gathers each byte's bit in its highest byte.
inline void PackLowBits(Bytes rows, MutableBytes packed) {
  std::ranges::fill(packed.subspan(rows.size() / 8), 0);
  for (std::size_t i = 0; i < rows.size() / 8; ++i) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, &rows[8 * i], sizeof(eight));
    packed[i] = static_cast<std::uint8_t>((eight & 0x0101010101010101) * 0x0102040810204080 >> 56);
  }
  for (std::size_t row = rows.size() / 8 * 8; row < rows.size(); ++row) packed[row / 8] |= (rows[row] & 1) << (row % 8);
}

// From eight bits to a byte, to a byte for each. The two may start at the same place.
inline void UnpackLowBits(Bytes packed, MutableBytes rows) {
  for (std::size_t row = rows.size(); row-- > rows.size() / 8 * 8;) rows[row] = (packed[row / 8] >> (row % 8)) & 1;
  for (std::size_t i = rows.size() / 8; i-- > 0;) {
    constexpr std::uint64_t kOnes = 0x0101010101010101;
    const std::uint64_t eight = (((packed[i] * kOnes & 0x8040201008040201) + 0x7f * kOnes) >> 7) & kOnes;
    std::memcpy(&rows[8 * i], &eight, sizeof(eight));
  }
}

}  // namespace duet
