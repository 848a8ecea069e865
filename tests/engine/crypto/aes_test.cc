#include "engine/crypto/aes.h"

#include <gtest/gtest.h>

#include "engine/base/text.h"
#include "tests/support/circuits.h"

namespace duet {
namespace {

constexpr std::array<std::size_t, 12> kBlockCounts = {0, 1, 3, 4, 7, 8, 31, 32, 33, 127, 128, 1025};

TEST(Aes, EveryKernelGivesTheVectorOfFips197) {
  const Block key{0x0706050403020100, 0x0f0e0d0c0b0a0908};
  for (const AesKernel& kernel : AesKernels()) {
    std::array block = {Block{0x7766554433221100, 0xffeeddccbbaa9988}};
    kernel.encrypt(key, block.data(), block.data(), 1);
    EXPECT_EQ(ToHex(AsBytes(block)), "69c4e0d86a7b0430d8cdb78070b4c55a") << kernel.name;
  }
}

// The buffers are longer than the count, so a kernel that wrote past it would differ.
TEST(Aes, EveryKernelEncryptsAndHashesAsOpenSslDoes) {
  const Block key = SeededBlocks(1, 1)[0];
  const Block offset = SeededBlocks(1, 2)[0];
  for (const std::size_t count : kBlockCounts) {
    const std::vector<Block> input = SeededBlocks(count + 8, count);
    std::vector<Block> encrypted = input;
    AesKernels().front().encrypt(key, input.data(), encrypted.data(), count);
    std::vector<Block> hashed = input;
    for (std::size_t i = 0; i < count; ++i) hashed[i] ^= offset;
    AesKernels().front().encrypt(key, hashed.data(), hashed.data(), count);
    for (std::size_t i = 0; i < count; ++i) hashed[i] ^= input[i] ^ offset;

    for (const AesKernel& kernel : AesKernels()) {
      std::vector<Block> blocks = input;
      kernel.encrypt(key, blocks.data(), blocks.data(), count);
      EXPECT_TRUE(blocks == encrypted) << kernel.name << " " << count;
      blocks = input;
      kernel.hash(key, offset, blocks.data(), blocks.data(), count);
      EXPECT_TRUE(blocks == hashed) << kernel.name << " " << count;
    }
  }
}

TEST(Aes, EveryKernelHashesTwiceAroundEachBlocksIndex) {
  const Block key = SeededBlocks(1, 1)[0];
  const Block offset = SeededBlocks(1, 2)[0];
  const Block tweak = SeededBlocks(1, 3)[0];
  const auto encrypt = [&](Block block) {
    AesKernels().front().encrypt(key, &block, &block, 1);
    return block;
  };
  const std::vector<Block> input = SeededBlocks(2 * kBlockBits, 4);
  for (const AesKernel& kernel : AesKernels()) {
    std::vector<Block> hashed = input;
    kernel.tweaked_hash(key, offset, tweak, hashed.data(), hashed.data(), 2);
    for (std::size_t i = 0; i < input.size(); ++i) {
      const Block once = encrypt(input[i] ^ offset);
      ASSERT_TRUE(hashed[i] == (encrypt(once ^ Block{tweak.low + i, tweak.high}) ^ once)) << kernel.name << " " << i;
    }
  }
}

TEST(Aes, EveryKernelKeepsTheSameBitOfEachHash) {
  const Block key = SeededBlocks(1, 1)[0];
  const Block offset = SeededBlocks(1, 2)[0];
  const std::vector<Block> input = SeededBlocks(3 * kBlockBits, 4);
  std::vector<Block> hashed(input.size());
  AesKernels().front().hash(key, offset, input.data(), hashed.data(), input.size());
  for (const AesKernel& kernel : AesKernels()) {
    std::vector<Block> bits(4, offset);
    kernel.hash_to_bits(key, offset, input.data(), bits.data(), 3);
    for (std::size_t i = 0; i < input.size(); ++i) {
      ASSERT_EQ(BitOf(bits[i / kBlockBits], i % kBlockBits), BitOf(hashed[i], i % kBlockBits))
          << kernel.name << " " << i;
    }
    EXPECT_TRUE(bits[3] == offset) << kernel.name;
  }
}

TEST(Aes, EveryKernelKeepsTheSameBitOfEachTweakedHash) {
  const std::vector<Block> keys = SeededBlocks(3, 1);
  const std::vector<Block> input = SeededBlocks(3 * kBlockBits, 4);
  std::vector<Block> hashed(input.size());
  AesKernels().front().tweaked_hash(keys[0], keys[1], keys[2], input.data(), hashed.data(), 3);
  for (const AesKernel& kernel : AesKernels()) {
    std::vector<Block> bits(3);
    kernel.tweaked_hash_to_bits(keys[0], keys[1], keys[2], input.data(), bits.data(), 3);
    for (std::size_t i = 0; i < input.size(); ++i)
      ASSERT_EQ(BitOf(bits[i / kBlockBits], i % kBlockBits), BitOf(hashed[i], i % kBlockBits))
          << kernel.name << " " << i;
  }
}

TEST(Aes, EveryKernelRunsCounterModeUnderManyKeys) {
  const std::vector<Block> keys = SeededBlocks(kBlockBits, 3);
  const Block first{0xfffffffd, 77};
  for (const std::size_t counters : {0, 1, 7, 8, 9, 17}) {
    std::vector<Block> expected(kBlockBits * (counters + 1));
    for (std::size_t i = 0; i < kBlockBits * counters; ++i) {
      const Block counter{first.low + i / kBlockBits, first.high};
      AesKernels().front().encrypt(keys[i % kBlockBits], &counter, &expected[i], 1);
    }
    for (const AesKernel& kernel : AesKernels()) {
      std::vector<Block> blocks(expected.size());
      kernel.expand(keys.data(), first, blocks.data(), counters);
      EXPECT_TRUE(blocks == expected) << kernel.name << " " << counters;
    }
  }
}

TEST(Aes, EveryKernelEncryptsTwoBlocksUnderEachKey) {
  const std::vector<Block> keys = SeededBlocks(35, 1);
  const std::vector<Block> input = SeededBlocks(keys.size(), 2);
  std::vector<Block> expected;
  for (std::size_t i = 0; i < 2 * keys.size(); ++i) {
    Block& block = expected.emplace_back(input[i / 2] ^ Block{i % 2, 0});
    AesKernels().front().encrypt(keys[i / 2], &block, &block, 1);
  }
  for (const AesKernel& kernel : AesKernels()) {
    for (const std::size_t count : {1, 2, 8, 17, 35}) {
      std::vector<Block> output(2 * count);
      kernel.twice_under_each(keys.data(), input.data(), output.data(), count);
      EXPECT_TRUE(std::equal(output.begin(), output.end(), expected.begin())) << kernel.name << " " << count;
    }
  }
}

TEST(Prg, DoesNotRepeatOrDependOnHowItIsCut) {
  std::vector<Block> pieces(100);
  Prg prg({5, 0});
  prg.Fill(std::span(pieces).first(33));
  prg.Fill(std::span(pieces).subspan(33));
  EXPECT_TRUE(pieces == SeededBlocks(100, 5));
  EXPECT_EQ(std::ranges::count(pieces, pieces[0]), 1);
}

}  // namespace
}  // namespace duet
