// An OT receiver's secret choice bits, packed 128 to a block.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "engine/base/bytes.h"
#include "engine/base/secret.h"
#include "engine/crypto/block.h"
#include "engine/crypto/random.h"

namespace duet {

inline std::uint64_t ChoiceAt(std::span<const Block> choices, std::size_t index) {
  return (AsBytes(choices)[index / 8] >> (index % 8)) & 1;
}

// Clears the lowest bit of each sent row, and sets that of each received row to its choice. The two sides' rows then
// differ by choice * delta, where delta's lowest bit is taken as 1.
inline void PutChoicesInLowestBits(std::span<Block> sent, std::span<Block> received, std::span<const Block> choices) {
  for (Block& row : sent) row = WithLowestBit(row, 0);
  for (std::size_t i = 0; i < received.size(); ++i) received[i] = WithLowestBit(received[i], ChoiceAt(choices, i));
}

class Choices {
 public:
  // `bits` has one byte for each choice, which is 0 or 1.
  explicit Choices(Bytes bits) : Choices(bits.size()) {
    const MutableBytes packed = AsMutableBytes(blocks_);
    std::ranges::fill(packed, 0);
    for (std::size_t i = 0; i < size_; ++i) packed[i / 8] |= bits[i] << (i % 8);
  }

  Choices(SecretArray<Block> blocks, std::size_t size) : blocks_(std::move(blocks)), size_(size) {}

  static Choices Random(std::size_t size) {
    Choices choices(size);
    Prg(duet::Random<Block>()).Fill(choices.blocks_);
    return choices;
  }

  std::size_t size() const { return size_; }
  std::uint64_t operator[](std::size_t index) const { return ChoiceAt(blocks_, index); }
  // The last block and the last byte may hold bits that are no choices.
  const SecretArray<Block>& blocks() const { return blocks_; }
  Bytes packed() const { return AsBytes(blocks_).first(DivideRoundingUp(size_, 8)); }

 private:
  explicit Choices(std::size_t size) : Choices(SecretArray<Block>(DivideRoundingUp(size, kBlockBits)), size) {}

  SecretArray<Block> blocks_;
  std::size_t size_;
};

}  // namespace duet
