// Authenticated triples, random bits and input masks (Keller, Orsini, Scholl 2016, Protocol 4). Malicious. For triples:
//
//   multiply       by checked OTs in both directions, shares of tau products a[h] * b; each side's a are its choices
//   combine        under tossed weights, two triples with the same b, which hides any bits of a that the peer guessed
//   authenticate   each side's shares of a, b, c, a' and c' (field_macs.h)
//   sacrifice      toss s, open r = s a - a', and check the MACs of that and of s c - c' - r b = 0
//
// A random bit of fp is (a / sqrt(a^2) + 1) / 2, where a^2 is opened with a's own triple (Damgård et al. 2013). An
// input mask is a random value that its owner authenticates and keeps whole.
#pragma once

#include <cstdint>

#include "engine/correlations/generator_options.h"
#include "engine/correlations/mac_checker.h"

namespace duet {

// Items that have passed every check, one after another. A triple is a, its MAC, b, its MAC, c and its MAC. A bit, or a
// mask of this side's, is its value and its MAC. A mask of the peer's is only its MAC: this side's share is zero.
struct CheckedItems {
  std::size_t size() const { return count; }

  std::size_t count;
  SecretArray<Block> elements;
};

CheckedItems MakeFieldTriples(MacChecker& checker, StreamIds& streams, GeneratorOptions options, std::size_t count);
CheckedItems MakeRandomBits(MacChecker& checker, StreamIds& streams, GeneratorOptions options, std::size_t count);
CheckedItems MakeInputMasks(MacChecker& checker, StreamIds& streams, GeneratorOptions options, bool owns,
                            std::size_t count);

// The values that each side authenticates for a triple or a random bit.
inline constexpr std::uint64_t kValuesPerTriple = 5;

// The bytes that each side sends to make `count` items, but for those of Ferret and of extending VOLEs.
std::uint64_t FieldTripleTraffic(GeneratorOptions options, std::uint64_t count);
std::uint64_t RandomBitTraffic(GeneratorOptions options, std::uint64_t count);

}  // namespace duet
