#include "engine/ot/kernels.h"

#include <gtest/gtest.h>

#include "tests/support/circuits.h"

namespace duet {
namespace {

// What a kernel leaves in an array of seeded blocks must be what the portable one leaves.
void ExpectEachAgrees(std::size_t blocks, const std::function<void(const OtKernel&, Block*)>& step) {
  std::vector<Block> expected = SeededBlocks(blocks, 1);
  step(OtKernelFor(AesIsa::kPortable), expected.data());
  ASSERT_FALSE(expected == SeededBlocks(blocks, 1));
  for (const AesKernel& aes : AesKernels().subspan(1)) {
    std::vector<Block> actual = SeededBlocks(blocks, 1);
    step(OtKernelFor(aes.isa), actual.data());
    EXPECT_TRUE(actual == expected) << aes.name;
  }
}

TEST(OtKernels, ExpandLeavesAlike) {
  const std::vector<Block> leaves = SeededBlocks(kDigits * kLeavesPerDigit, 2);
  for (const Block* masks : {leaves.data(), static_cast<const Block*>(nullptr)}) {
    for (const std::size_t tiles : {1, 5}) {
      ExpectEachAgrees(1000, [&](const OtKernel& kernel, Block* all) {
        kernel.expand_leaves({leaves.data(), (1ULL << 32) - 2, tiles, all, all + 200}, masks);
      });
    }
  }
}

TEST(OtKernels, GrowTreesAlike) {
  for (const std::size_t depth : {5, 6, 9, 11}) {
    const auto run = [&](Block* all) { return TreeRun{{7, 9}, depth, 3, all, all + 40}; };
    ExpectEachAgrees(7000, [&](const OtKernel& kernel, Block* all) { kernel.grow_trees(run(all), {10, 12}); });
    ExpectEachAgrees(7000, [&](const OtKernel& kernel, Block* all) { kernel.grow_punctured_trees(run(all)); });
  }
}

TEST(OtKernels, AHalfTreesHashIsAesOfSigmaXorSigma) {
  std::array<Block, 2> words = {Block{2, 12}};
  std::array<Block, 4> leaves{};
  OtKernelFor(AesIsa::kPortable).grow_trees({{7, 9}, 2, 1, words.data(), leaves.data()}, {4, 0});
  const Block sigma{12, 12 ^ 2};
  Block hidden{};
  AesKernels().front().encrypt({7, 9}, &sigma, &hidden, 1);
  EXPECT_TRUE(leaves[0] == WithLowestBit(hidden ^ sigma, 0) && leaves[2] == (leaves[0] ^ words[0]));
}

TEST(OtKernels, EncodeAlike) {
  std::vector<RowPair> rows(1 << 18);
  for (std::uint64_t i = 0; i < rows.size(); ++i) rows[i] = {{i * i * 0x9e3779b97f4a7c15, i}, {i * i * i, ~i}};
  for (const std::size_t row_count : {1 << 16, 1 << 18}) {
    ExpectEachAgrees(1024, [&](const OtKernel& kernel, Block* all) {
      kernel.encode({{7, 9}, 3, 1 << 20, 256, rows.data(), row_count}, all, all + 256, all + 512, all + 768);
    });
  }
}

// Row i is bit i % 128 in one direction, and bit i / 2^11 in the other, so the sums show the low and the high bits.
TEST(OtKernels, AColumnHasTenEntriesFromAllTheRows) {
  std::vector<RowPair> rows(1 << 18);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = {OnlyBit(i % kBlockBits), OnlyBit(i >> 11)};
  const std::vector<Block> none(1024);
  std::array sums = {none, none};
  OtKernels().encode({{7, 9}, 1, 0, none.size(), rows.data(), rows.size()}, none.data(), none.data(), sums[0].data(),
                     sums[1].data());
  for (const std::vector<Block>& each : sums) {
    int most = 0;
    Block seen{};
    for (const Block& sum : each) {
      most = std::max(most, std::popcount(sum.low) + std::popcount(sum.high));
      seen = {seen.low | sum.low, seen.high | sum.high};
    }
    EXPECT_EQ(most, 10);
    EXPECT_TRUE(seen == (Block{~0ULL, ~0ULL}));
  }
}

TEST(OtKernels, ReadLowestBitsAlike) {
  ExpectEachAgrees(800, [](const OtKernel& kernel, Block* all) {
    kernel.lowest_bits(all, all + 780, 3);
    all[790] = kernel.pick(all, all + 384, 384);
  });
}

}  // namespace
}  // namespace duet
