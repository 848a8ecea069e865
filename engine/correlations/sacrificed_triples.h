// Authenticated AND triples from correlated OTs and single bits (Frederiksen, Keller, Orsini, Scholl 2015, with the
// count of Furukawa, Lindell, Nof, Weinstein 2017). Malicious. The OTs are Ferret's. Each side does the same:
//
//   authenticate   random shares of x, y and z for each raw triple, as the choices of checked OTs in both directions
//   multiply       send its y under one bit of each of the two hashes of the OT that authenticates the peer's x; then
//                  a bit that corrects z
//   cut            toss a permutation of the raw triples, and open a few of them whole
//   sacrifice      in each bucket of neighbours, open the first triple's x and y under each other triple's, which
//                  shares a bit that is zero if both are right; then send a hash of the MACs of all that
//   combine        toss a permutation of the buckets' first triples, join each bucket of neighbours by opening y ^ y',
//                  and send a hash of those MACs
//
// A wrong triple passes only if all its bucket is wrong. A peer that flips its first bit makes a triple wrong if this
// side's share of x is 1, so it can learn shares of x at an even risk each. A combined x is the XOR of its bucket's.
// The peer has no such hold on y, because its own x is bound by the very OT whose hash multiplies.
//
// A peer that sees the first permutation could hang up unless it suits its wrong triples, so that is a ChallengeToss.
// The second comes only after the sacrifice has passed.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "engine/correlations/and_triples.h"

namespace duet {

// These sizes keep the chance that a peer makes a triple wrong or learns its x below 2^-40, over all the blocks under
// one delta. A block is made larger if that takes fewer raw triples, and never smaller than the last row here.
struct SacrificeSizes {
  static constexpr SacrificeSizes For(std::uint64_t wanted) {
    constexpr std::array<SacrificeSizes, 5> kLeast = {
        {{326'000, 3, 3}, {124'000, 3, 4}, {3120, 4, 4}, {950, 4, 5}, {324, 5, 5}}};
    std::array sizes = kLeast;
    for (SacrificeSizes& each : sizes) each.triples = std::max(each.triples, wanted);
    return std::ranges::min(sizes, {}, &SacrificeSizes::raw);
  }

  constexpr std::uint64_t checked() const { return triples * per_combination; }
  constexpr std::uint64_t opened() const { return per_sacrifice; }
  constexpr std::uint64_t raw() const { return checked() * per_sacrifice + opened(); }

  std::uint64_t triples;
  std::uint64_t per_sacrifice;    // The raw triples for each checked one.
  std::uint64_t per_combination;  // The checked triples for each that comes out.
};

AndTriples MakeAndTriplesBySacrifice(const OtTask& task, std::size_t count);
ShortTriples MakeShortTriplesBySacrifice(const OtTask& task, std::size_t count);
TripleCost CostOfSacrificedTriples(TripleForm form, std::uint64_t count);

}  // namespace duet
