// A number modulo 2^N is held in a 64-bit word, or in a 128-bit one if N is more than 64. These take either.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>

#include "engine/base/bit_stream.h"
#include "engine/crypto/block.h"

namespace duet {

template <typename Word>
inline constexpr bool kIsDoubleWord = sizeof(Word) > sizeof(std::uint64_t);

template <typename Word>
constexpr Word LowWordOf(Block block) {
  return static_cast<Word>(__uint128_t{block.high} << 64 | block.low);
}

constexpr Block BlockOfWord(__uint128_t word) {
  return {static_cast<std::uint64_t>(word), static_cast<std::uint64_t>(word >> 64)};
}

// `word` if `bit` is 1 and zero if it is 0, without a branch. block.h has it for 64 bits.
__uint128_t Times(std::uint64_t bit, std::same_as<__uint128_t> auto word) {
  const std::uint64_t mask = Times(bit, ~std::uint64_t{0});
  return word & (__uint128_t{mask} << 64 | mask);
}

// Writes the word's low bits, of which there is at least one.
template <typename Word>
void PutWord(BitStream::Writer& out, Word word, unsigned bits) {
  if constexpr (kIsDoubleWord<Word>) {
    out.Put(static_cast<std::uint64_t>(word), std::min(bits, 64U));
    if (bits > 64) out.Put(static_cast<std::uint64_t>(word >> 64), bits - 64);
  } else {
    out.Put(word, bits);
  }
}

// The word's bits above those that it reads hold anything.
template <typename Word>
Word GetWord(BitStream::Reader& in, unsigned bits) {
  if constexpr (kIsDoubleWord<Word>) {
    const Word low = in.GetAndMore(std::min(bits, 64U));
    return bits > 64 ? Word{in.GetAndMore(bits - 64)} << 64 | low : low;
  } else {
    return in.GetAndMore(bits);
  }
}

}  // namespace duet
