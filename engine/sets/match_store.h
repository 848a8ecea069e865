// The band store of a match: where its entries lie, what its words mean, and how it is sent.
//
// A segment is one message for each word of the values, which has only that word's bits of each cell.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/bit_stream.h"
#include "engine/sets/match.h"
#include "engine/sets/oprf.h"

namespace duet {

// One word of an entry's value. The tag's words come first.
struct ValueWord {
  SharedRows MatchShares::* rows;
  std::uint32_t word;  // Of those rows.
  std::uint32_t bits;
};

class MatchStore {
 public:
  explicit MatchStore(const SetShape& shape);

  const BinParameters& parameters() const { return parameters_; }
  const BandLayout& layout() const { return layout_; }
  std::span<const ValueWord> words() const { return words_; }
  std::uint64_t segment_bytes() const;
  std::uint64_t bytes() const { return segment_bytes() * layout_.segments; }
  std::uint64_t burst_bytes() const { return segment_bytes() * std::min(layout_.segments, kSegmentsPerBurst); }
  MatchShares ZeroShares() const;

  // The entries lie in the order of their bins, so the querier reads each segment once, as it comes.
  std::uint64_t PositionOf(std::uint32_t bin, const Block& fingerprint) const {
    return bin * bin_length_ + static_cast<std::uint64_t>((__uint128_t{fingerprint.low} * bin_length_) >> 64);
  }
  // The starts and bands of the entries.
  void Locate(const KeyHash& hash, const std::uint32_t* bins, std::span<const Block> fingerprints,
              std::uint32_t* starts, Block* bands) const;

  // Writes the message to the start of `room`, and returns the rest.
  MutableBytes PutCells(const ValueWord& word, BandCells& cells, BitStream& scratch, MutableBytes room) const;
  void ReceiveCells(Channel& peer, const ValueWord& word, BandCells& cells);

 private:
  const SetShape shape_;
  const BinParameters parameters_;
  const BandLayout layout_;
  const std::uint64_t bin_length_;
  std::vector<ValueWord> words_;
  BitStream message_;
};

}  // namespace duet
