// Multiplication triples of bits from a random OT in each direction (Asharov, Lindell, Schneider, Zohner 2013, §5.1).
// On checked OTs, a cheater can make a triple wrong, but learns nothing of this side's a and b.
//
// As the receiver, a side chooses a at random and gets the bit u. As the sender it gets x0 and x1, and sets
// b = x0 ^ x1. Then c = a & b ^ u ^ x0. An OT's message is one bit of its row's hash.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/base/secret.h"
#include "engine/correlations/ots.h"

namespace duet {

// One side's XOR shares of semi-honest triples with c = a & b, 64 to a word, in a whole number of pairs of words.
struct BitTriples {
  explicit BitTriples(std::size_t size)
      : count(size), a(2 * DivideRoundingUp(size, kBlockBits)), b(a.size()), c(a.size()) {}

  std::size_t size() const { return count; }

  std::size_t count;
  SecretArray<std::uint64_t> a;
  SecretArray<std::uint64_t> b;
  SecretArray<std::uint64_t> c;
};

BitTriples MakeBitTriples(const OtTask& task, std::size_t count);

}  // namespace duet
