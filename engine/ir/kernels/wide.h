// An unsigned integer of 128 bits. Unlike the compiler's own, it can be vectorised, and it is compared without a
// branch.
#pragma once

#include <concepts>
#include <cstdint>

#ifndef DUET_ISA
#define DUET_ISA portable
#endif

namespace duet::DUET_ISA {

// The high 64 bits of a product.
inline std::uint64_t HighOfProduct(std::uint64_t a, std::uint64_t b) {
#ifdef __AVX512DQ__
  // No vector instruction gives them, so they are made from the products of the halves.
  constexpr std::uint64_t kLow = 0xffffffff;
  const std::uint64_t first = (a >> 32) * (b & kLow) + ((a & kLow) * (b & kLow) >> 32);
  const std::uint64_t second = (a & kLow) * (b >> 32) + (first & kLow);
  return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
#else
  return static_cast<std::uint64_t>(__uint128_t{a} * b >> 64);
#endif
}

struct Wide {
  using Word = std::uint64_t;

  constexpr Wide(Word low_word = 0, Word high_word = 0)  // NOLINT(google-explicit-constructor)
      : low(low_word), high(high_word) {}

  template <std::unsigned_integral T>
  explicit operator T() const {
    return static_cast<T>(low);
  }

  friend Wide operator~(Wide a) { return {~a.low, ~a.high}; }
  friend Wide operator&(Wide a, Wide b) { return {a.low & b.low, a.high & b.high}; }
  friend Wide operator|(Wide a, Wide b) { return {a.low | b.low, a.high | b.high}; }
  friend Wide operator^(Wide a, Wide b) { return {a.low ^ b.low, a.high ^ b.high}; }
  friend Wide operator+(Wide a, Wide b) { return {a.low + b.low, a.high + b.high - OnesIf(a.low + b.low < a.low)}; }
  friend Wide operator-(Wide a, Wide b) { return {a.low - b.low, a.high - b.high + OnesIf(a.low < b.low)}; }
  friend Wide operator*(Wide a, Wide b) {
    return {a.low * b.low, HighOfProduct(a.low, b.low) + a.low * b.high + a.high * b.low};
  }

  // By less than 128 places.
  friend Wide operator<<(Wide a, Word places) {
    const Word crosses = Word{} - places / 64;
    const Word moved = a.low << places % 64;
    return {moved & ~crosses, (moved & crosses) | ((a.high << places % 64 | a.low >> 1 >> ~places % 64) & ~crosses)};
  }
  friend Wide operator>>(Wide a, Word places) {
    const Word crosses = Word{} - places / 64;
    const Word moved = a.high >> places % 64;
    return {(moved & crosses) | ((a.low >> places % 64 | a.high << 1 << ~places % 64) & ~crosses), moved & ~crosses};
  }

  friend bool operator==(Wide a, Wide b) { return ((a.low ^ b.low) | (a.high ^ b.high)) == 0; }
  // Whether the difference borrows.
  friend bool operator<(Wide a, Wide b) {
    return ((~a.high & b.high) | (~(a.high ^ b.high) & (a - b).high)) >> 63 != 0;
  }

  static Word OnesIf(bool condition) { return Word{} - static_cast<Word>(condition); }

  Word low;
  Word high;
};

}  // namespace duet::DUET_ISA
