#include "engine/ot/lpn.h"

#include <algorithm>

#include "engine/crypto/random.h"

namespace duet {

static_assert(std::ranges::all_of(std::array{FerretSize::kSmall, FerretSize::kMedium, FerretSize::kLarge},
                                  [](FerretSize size) {
                                    const LpnParameters set = ParametersOf(size);
                                    return set.places() <= kLeavesPerGroup && set.columns() % kLeavesPerGroup == 0;
                                  }));

NoiseTrees::NoiseTrees(const LpnParameters& set, const Block& key)
    : depth_(set.depth), key_(key), words_(set.levels()), leaves_(kLeavesPerGroup) {}

NoiseTrees::NoiseTrees(const LpnParameters& set, const Block& key, const Block& delta, std::span<Block> ots,
                       const Visitor& visit)
    : NoiseTrees(set, key) {
  offset_.emplace(WithLowestBit(delta, 0));
  // The roots are this side's own draw: a receiver that could make two trees share a node would learn delta.
  Prg(Random<Block>()).Fill(words_);
  for (Block& word : words_) word = WithLowestBit(word, 0);
  for (std::size_t column = 0; column < set.columns(); column += kLeavesPerGroup) {
    Grow(column);
    if (visit) visit(column, leaves_);
  }
  for (std::size_t i = 0; i < words_.size(); ++i) ots[i] ^= words_[i];
}

NoiseTrees::NoiseTrees(const LpnParameters& set, const Block& key, std::span<const Block> message,
                       std::span<const Block> ots)
    : NoiseTrees(set, key) {
  // The peer's lowest bits are ignored, or it could move the path.
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] = WithLowestBit(message[i], 0) ^ ots[i];
}

// Each group has a hash key of its own, so that a guess at a hidden node is a guess at only a few.
TreeRun NoiseTrees::GroupAt(std::size_t column) {
  const std::size_t first = column - column % kLeavesPerGroup;
  return {key_ ^ Block{first, 0}, depth_, kLeavesPerGroup >> depth_, &words_[(first >> depth_) * depth_],
          leaves_.data()};
}

std::span<Block> NoiseTrees::Grow(std::size_t column) {
  offset_ ? OtKernels().grow_trees(GroupAt(column), **offset_) : OtKernels().grow_punctured_trees(GroupAt(column));
  return leaves_;
}

std::span<Block> NoiseTrees::Use(std::size_t column) {
  if (column < used_columns_) return leaves_;
  Grow(column);
  const TreeRun grown = GroupAt(column);
  Wipe(grown.words, grown.trees * grown.depth * sizeof(Block));
  used_columns_ = (column / kLeavesPerGroup + 1) * kLeavesPerGroup;
  return leaves_;
}

LeafWeights::LeafWeights(const Block& seed, const LpnParameters& set) : of_trees(set.trees), of_places(set.places()) {
  Prg coins(seed);
  coins.Fill(of_trees);
  coins.Fill(of_places);
}

Digest HashOfCheck(std::string_view domain, StreamId stream, std::span<const Block> sums) {
  const StreamId::Parameters label = stream.Consume();
  return Hasher(domain).Add(AsBytes(std::span(&label, 1))).Add(AsBytes(sums)).Finish();
}

}  // namespace duet
