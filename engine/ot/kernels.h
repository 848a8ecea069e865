// The inner loops of SoftSpokenOT and Ferret, which fuse AES with their own work.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/crypto/aes.h"

namespace duet {

// SoftSpokenOT takes delta four bits at a time. Each such digit has a tree.
inline constexpr std::size_t kDigitBits = 4;
inline constexpr std::size_t kDigits = kBlockBits / kDigitBits;
inline constexpr std::size_t kLeavesPerDigit = 1 << kDigitBits;

struct LeafRun {
  const Block* leaves;  // Leaf x of digit d is at kDigits * x + d.
  std::uint64_t first;  // The first tile's number.
  std::size_t tiles;
  Block* sums;     // kDigits for each tile.
  Block* columns;  // 128 for each tile.
};

// Half-trees of one depth. A node's left child is its hash with the lowest bit cleared, and its right child is the XOR
// of the two. The children of node j of a level of n are nodes j and n + j of the next.
struct TreeRun {
  Block key;          // The key of the trees' hash.
  std::size_t depth;  // At least 5, except in the portable kernel.
  std::size_t trees;
  Block* words;   // `depth` for each tree. The first is the left node of level 1.
  Block* leaves;  // 2^depth for each tree.
};

// A row of Ferret's matrix has a secret for each direction. They lie side by side, so one fetch serves both.
struct alignas(32) RowPair {
  Block sent;
  Block received;
};

inline constexpr std::size_t kEntriesPerColumn = 10;

// Column c of the matrix comes from the 32 bytes AES(key, {2c, round}), AES(key, {2c + 1, round}). Its entry e is in
// the row that the three bytes from 3e give, without their lowest five bits, modulo the number of rows.
struct ColumnRun {
  Block key;
  std::uint64_t round;
  std::uint64_t first;
  std::size_t count;  // A multiple of 128.
  const RowPair* rows;
  std::size_t row_count;  // A power of two, up to 2^19.
};

struct OtKernel {
  // With r(x) the tile's number under leaf x of a digit: its sum gains every r(x), and its column b becomes the XOR of
  // those whose x has bit b. With `masks`, column i then gains its digit's sum & masks[i].
  void (*expand_leaves)(const LeafRun& run, const Block* masks);

  // Level 1's right node is its left ^ offset. Each later word is set to the XOR of that level's left children.
  void (*grow_trees)(const TreeRun& run, const Block& offset);
  // Grows trees as grow_trees does with an offset of 1, so that one node of each level has its lowest bit set. Each
  // later word is read: that node's two children gain the difference between the word and the XOR of the left children.
  void (*grow_punctured_trees)(const TreeRun& run);

  // out[i] = noise[i] ^ the rows of column i's entries, in each direction. `out` may be the noise.
  void (*encode)(const ColumnRun& run, const Block* sent_noise, const Block* received_noise, Block* sent,
                 Block* received);

  // The XOR of the weights of those rows whose lowest bit is set. `count` is a multiple of 128.
  Block (*pick)(const Block* rows, const Block* weights, std::size_t count);
  // Bit i of out[t] is the lowest of rows[128 * t + i].
  void (*lowest_bits)(const Block* rows, Block* out, std::size_t tiles);
};

const OtKernel& OtKernelFor(AesIsa isa);
inline const OtKernel& OtKernels() { return OtKernelFor(Aes().isa); }

namespace neon {
extern const OtKernel kOtKernel;
}
namespace aesni {
extern const OtKernel kOtKernel;
}
namespace vaes256 {
extern const OtKernel kOtKernel;
}
namespace vaes512 {
extern const OtKernel kOtKernel;
}

}  // namespace duet
