// What the two extensions by LPN share, Ferret and that of VOLEs: regular noise from half-trees (Guo, Yang, Wang,
// Zhang, Xie, Liu, Zhao 2023), and the parts of its check.
//
//   sender -> receiver   for each tree and level, the XOR of its left nodes, under a correlated OT's row
//
// The receiver's leaves are then the sender's, but for one in each tree that differs by delta. The lowest bit of delta
// is taken as 1 and that of a sender's row as 0. So that bit marks the receiver's path, which decides no address.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/crypto/stream.h"
#include "engine/ot/kernels.h"

namespace duet {

struct LpnParameters {
  std::size_t rows;
  std::size_t trees;
  std::size_t depth;

  constexpr std::size_t places() const { return std::size_t{1} << depth; }
  constexpr std::size_t columns() const { return trees << depth; }
  // The OTs that the trees take.
  constexpr std::size_t levels() const { return trees * depth; }
  // All that a round of Ferret takes, in each direction.
  constexpr std::size_t base() const { return rows + levels() + kBlockBits; }
};

// A larger round sends less for each OT, and is slower once its rows outgrow the cache. The size after kLarge would
// halve both the bytes and the speed. The first round is small, which is the cheapest to start.
enum class FerretSize : std::uint8_t { kSmall, kMedium, kLarge };

// Each size's parameters are rated at 141 bits or more, with ten entries a column. More trees would lower that.
constexpr LpnParameters ParametersOf(FerretSize size) {
  constexpr std::array<LpnParameters, 3> kSets = {{{1 << 16, 2400, 9}, {1 << 17, 2800, 10}, {1 << 18, 3800, 11}}};
  return kSets.at(static_cast<std::size_t>(size));
}

// Trees are grown in groups of this many leaves, which stay in the cache.
inline constexpr std::size_t kLeavesPerGroup = 4096;

// One side's trees of one round and one direction. Only their levels' sums are kept, and the leaves of one group.
class NoiseTrees {
 public:
  using Visitor = std::function<void(std::size_t column, std::span<const Block> leaves)>;

  NoiseTrees() = default;
  // Draws the sender's trees. It turns the rows of set.levels() OTs into its message, and shows `visit` each group.
  NoiseTrees(const LpnParameters& set, const Block& key, const Block& delta, std::span<Block> ots,
             const Visitor& visit = nullptr);
  // Makes the receiver's trees from that message and its own rows of those OTs.
  NoiseTrees(const LpnParameters& set, const Block& key, std::span<const Block> message, std::span<const Block> ots);

  // Returns the leaves of the group that has this column.
  std::span<Block> Grow(std::size_t column);
  // Does the same, and wipes the group's sums, so that a kept generator holds no past noise but its current group.
  std::span<Block> Use(std::size_t column);
  // The leaves that Grow or Use gave last.
  std::span<Block> leaves() { return leaves_; }

 private:
  NoiseTrees(const LpnParameters& set, const Block& key);

  TreeRun GroupAt(std::size_t column);

  std::size_t depth_ = 0;
  Block key_{};
  std::optional<Secret<Block>> offset_;  // Only the sender has an offset.
  SecretArray<Block> words_{0};
  SecretVector<Block> leaves_;
  std::size_t used_columns_ = 0;
};

// A leaf's weight in a check is that of its tree times that of its place.
struct LeafWeights {
  LeafWeights(const Block& seed, const LpnParameters& set);

  // The weight of the place at which one of the receiver's trees differs from the sender's.
  Block OfNoisyPlace(const Block* leaves) const { return OtKernels().pick(leaves, of_places.data(), of_places.size()); }

  std::vector<Block> of_trees;
  std::vector<Block> of_places;
};

// A receiver that lies in a check could solve the sums themselves for delta.
Digest HashOfCheck(std::string_view domain, StreamId stream, std::span<const Block> sums);

}  // namespace duet
