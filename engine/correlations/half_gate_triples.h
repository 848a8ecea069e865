// Authenticated AND triples from half gates (Wang, Ranellucci, Katz 2017, with the leaky triples of
// Katz, Ranellucci, Rosulek, Wang 2018). Malicious. Each side does the same:
//
//   authenticate   random shares of x, y and z, as the choices of checked OTs in both directions
//   multiply       send a half gate, which leaves each side a share S of (x y ^ z) D, where D is the two deltas' XOR
//                  with its lowest bit set; then the lowest bit of S, which corrects z
//   compare        toss a weight in gf128 for each triple, and commit to and open a hash of the weighted sum of S,
//                  corrected: the two are equal if the triples are right
//   combine        toss a permutation of all the triples, and join each bucket of neighbours by opening y ^ y'
//
// A peer that spoils a half gate passes the comparison only by guessing a share of x. A bucket's x is the XOR of all
// its own, so the peer must guess every one of them. The permutation has a toss of its own, after the comparison: a
// peer that saw it first could hang up, unblamed, until its spoiled triples filled a bucket.
#pragma once

#include <cstdint>

#include "engine/correlations/and_triples.h"

namespace duet {

// These sizes keep the chance that a peer learns any bucket's x below 2^-40. A smaller block is still made from
// kLeastBuckets buckets.
inline constexpr std::uint64_t kLeastBuckets = 320;
inline constexpr std::uint64_t kLeastBucketsOfFour = 3100;
inline constexpr std::uint64_t kLeastBucketsOfThree = 280'000;
constexpr std::uint64_t BucketSize(std::uint64_t buckets) {
  return buckets >= kLeastBucketsOfThree ? 3 : buckets >= kLeastBucketsOfFour ? 4 : 5;
}

AndTriples MakeAndTriplesByHalfGates(const OtTask& task, std::size_t count);
TripleCost CostOfHalfGateTriples(OtSource source, std::uint64_t count);

}  // namespace duet
