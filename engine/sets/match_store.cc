#include "engine/sets/match_store.h"

#include <limits>

namespace duet {

MatchStore::MatchStore(const SetShape& shape)
    : shape_(shape),
      parameters_(ParametersOfMatch(shape)),
      layout_(LayoutOfMatch(shape)),
      bin_length_(std::numeric_limits<std::uint64_t>::max() / parameters_.bins) {
  const auto add = [&](SharedRows MatchShares::* rows, std::uint32_t width) {
    for (std::uint32_t word = 0; word < WordsOfRow(width); ++word)
      words_.push_back({.rows = rows, .word = word, .bits = BitsOfRowWord(width, word)});
  };
  add(&MatchShares::tags, parameters_.tag_bits);
  add(&MatchShares::payloads, shape.payload_bits);
}

std::uint64_t MatchStore::segment_bytes() const {
  std::uint64_t of_segment = 0;
  for (const ValueWord& word : words_) of_segment += DivideRoundingUp(layout_.cells() * word.bits, 8);
  return of_segment;
}

MatchShares MatchStore::ZeroShares() const {
  return {Shared(ClearRows::Zeros(parameters_.tag_bits, parameters_.bins)),
          shape_.payload_bits > 0 ? Shared(ClearRows::Zeros(shape_.payload_bits, parameters_.bins)) : nullptr};
}

void MatchStore::Locate(const KeyHash& hash, const std::uint32_t* bins, std::span<const Block> fingerprints,
                        std::uint32_t* starts, Block* bands) const {
  for (std::size_t i = 0; i < fingerprints.size(); ++i) {
    starts[i] = layout_.StartAt(PositionOf(bins[i], fingerprints[i]));
    bands[i] = fingerprints[i];
    bands[i].low ^= bins[i];
  }
  hash.ToBands({bands, fingerprints.size()}, layout_.width);
}

MutableBytes MatchStore::PutCells(const ValueWord& word, BandCells& cells, BitStream& scratch,
                                  MutableBytes room) const {
  scratch.Reset(layout_.cells() * word.bits);
  {
    BitStream::Writer writer(scratch);
    for (const std::uint64_t cell : cells.words()) writer.Put(cell, word.bits);
  }
  std::ranges::copy(scratch.bytes(), room.begin());
  return room.subspan(scratch.bytes().size());
}

void MatchStore::ReceiveCells(Channel& peer, const ValueWord& word, BandCells& cells) {
  message_.Reset(layout_.cells() * word.bits);
  peer.Receive(message_.bytes());
  BitStream::Reader reader(message_);
  for (std::uint64_t& cell : cells.words()) cell = reader.Get(word.bits);
}

}  // namespace duet
