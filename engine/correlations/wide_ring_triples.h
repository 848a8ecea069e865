// Ring triples from 1-out-of-N OTs (Siim 2016, §4.4). Semi-honest. They send less than those of ring_triples.h do under
// `alsz`, and more than under any other source.
//
//   both                     the keys of one_of_n.h
//   each side -> the other   an OT matrix for each size of digit, both at once
//   each side -> the other   for each digit and each choice v but 0, m0 - mv + v * a, packed to the bit
//
// The receiver's random choices are the digits of its b. Under 1-of-4^L a choice is a digit of b and one of a, so one
// direction makes a triple, and each direction makes half of the block.
#pragma once

#include "engine/correlations/ring_triples.h"
#include "engine/correlations/triple_strategy.h"
#include "engine/ot/one_of_n.h"

namespace duet {

WideKeys MakeWideKeys(const OtTask& task);

// Only the low `width` bits of each word of the triples count.
RingTriples<std::uint64_t> MakeWideRingTriples(const OtTask& task, unsigned width, TripleStrategy strategy,
                                               std::size_t count);

// The bytes that each side sends in MakeWideRingTriples.
std::uint64_t WideRingTripleTraffic(unsigned width, TripleStrategy strategy, std::uint64_t count);

}  // namespace duet
