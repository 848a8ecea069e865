// Multiplication triples modulo 2^8, 2^16, 2^32, 2^64 and 2^128 by Gilboa's method (Siim 2016, §4.2). On checked OTs, a
// cheater can make a triple wrong, but learns nothing of this side's a and b.
//
//   both                     an OT in each direction for each bit of each triple
//   each side -> the other   for each of those, m0 - m1 + a, packed to the bit
//
// The receiver's random choices are the bits of its b. Adding that correction to its message gives it m0 + bit * a, and
// the sender keeps -m0, each shifted to the bit's place.
//
// The thesis then reshares each triple. That is left out: a and b are each side's own random draw, and c is masked by
// messages that the other side never learns.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/base/secret.h"
#include "engine/correlations/ots.h"

namespace duet {

// One side's additive shares of semi-honest triples with c = a * b.
template <typename Word>
struct RingTriples {
  explicit RingTriples(std::size_t size) : a(size), b(size), c(size) {}

  std::size_t size() const { return a.size(); }

  SecretArray<Word> a;
  SecretArray<Word> b;
  SecretArray<Word> c;
};

template <typename Word>
RingTriples<Word> MakeRingTriples(const OtTask& task, std::size_t count);

constexpr std::uint64_t RingTripleTiles(unsigned width, std::uint64_t count) {
  return DivideRoundingUp(count * width, kBlockBits);
}
// The bytes that each side sends beside its OTs.
constexpr std::uint64_t RingCorrectionBytes(unsigned width, std::uint64_t count) {
  return count * width * width / 16 + DivideRoundingUp(count * width, 16);
}

}  // namespace duet
