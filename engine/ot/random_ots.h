// Random OTs. The receiver's messages[i] is the sender's one[i] if choices[i], and else zero[i].
#pragma once

#include <cstddef>

#include "engine/ot/choices.h"

namespace duet {

// Returns an array of `count` blocks, with room to be written to the end of its last tile.
inline SecretArray<Block> InWholeTiles(std::size_t count) {
  SecretArray<Block> blocks(DivideRoundingUp(count, kBlockBits) * kBlockBits);
  blocks.Truncate(count);
  return blocks;
}

inline SecretArray<Block> CopyOfPart(std::span<const Block> blocks, std::size_t first, std::size_t count) {
  SecretArray<Block> part = InWholeTiles(count);
  std::ranges::copy(blocks.subspan(first, count), part.begin());
  return part;
}

struct SenderOts {
  static SenderOts WithRoomFor(std::size_t count) { return {InWholeTiles(count), InWholeTiles(count)}; }

  std::size_t size() const { return zero.size(); }
  SenderOts Part(std::size_t first, std::size_t count) const {
    return {CopyOfPart(zero, first, count), CopyOfPart(one, first, count)};
  }

  SecretArray<Block> zero;
  SecretArray<Block> one;
};

struct ReceiverOts {
  std::size_t size() const { return choices.size(); }
  ReceiverOts Part(std::size_t first, std::size_t count) const {
    SecretBytes bits(count);
    for (std::size_t i = 0; i < count; ++i) bits[i] = static_cast<std::uint8_t>(choices[first + i]);
    return {Choices(bits), CopyOfPart(messages, first, count)};
  }

  Choices choices;
  SecretArray<Block> messages;
};

}  // namespace duet
