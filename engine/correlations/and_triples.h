// Authenticated AND triples and input masks, under each side's long-lived delta. Malicious.
//
// Two generators make the same triples. That of sacrificed_triples.h takes three times the OTs of the one in
// half_gate_triples.h and sends next to nothing else, so it is for Ferret on a link that is not fast.
#pragma once

#include <cstdint>

#include "engine/correlations/ots.h"
#include "engine/correlations/short_bits.h"

namespace duet {

// All that a garbled AND gate takes: c = a & b, and a random mask for its output.
struct AndTriple {
  SharedBit a;
  SharedBit b;
  SharedBit c;
  SharedBit mask;
};

// All that an AND gate on shares takes.
struct ShortTriple {
  ShortBit a;
  ShortBit b;
  ShortBit c;
};

// Triples that have passed every check.
struct AndTriples {
  SecretArray<AndTriple> items;
};
struct ShortTriples {
  std::size_t size() const { return items.size(); }

  SecretArray<ShortTriple> items;
};

// Random bits that one side knows whole. That side has their MACs, and the other has their keys.
struct BitMasks {
  SecretArray<Block> items;
};

AndTriples MakeAndTriples(const OtTask& task, std::size_t count);
ShortTriples MakeShortTriples(const OtTask& task, std::size_t count);
BitMasks MakeBitMasks(const OtTask& task, bool owns, std::size_t count);

// Makes OTs whose rows have their lowest bits as shared_bits.h has them.
CheckedOts MakeAuthenticatedBits(const OtTask& task, std::size_t sent_tiles, std::size_t received_tiles);

enum class TripleForm : std::uint8_t { kWhole, kShort };

// What it takes to make a block of triples.
struct TripleCost {
  std::uint64_t tiles;    // Of OTs, in each direction.
  std::uint64_t traffic;  // The bytes that each side sends, but for Ferret's.
  std::uint64_t memory;   // The most that it holds beside the result.
};
TripleCost CostOfTriples(TripleForm form, GeneratorOptions options, std::uint64_t count);

}  // namespace duet
