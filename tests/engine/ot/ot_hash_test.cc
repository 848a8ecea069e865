#include "engine/ot/ot_hash.h"

#include <gtest/gtest.h>

#include "engine/crypto/aes.h"
#include "tests/support/circuits.h"

namespace duet {
namespace {

// The run starts and ends in the middle of a key's tiles.
TEST(OtHash, ChangesItsKeyAfterEvery2048OtsAndNeverRepeatsATweak) {
  constexpr std::size_t kFirstTile = 13;
  constexpr std::size_t kTiles = 37;
  const StreamId::Parameters stream{.nonce = {1, 2}, .hash_key = {3, 4}};
  const Block offset{5, 6};
  const std::vector<Block> rows = SeededBlocks(kTiles * kBlockBits, 1);
  for (const OtHash::Form form : {OtHash::Form::kPlain, OtHash::Form::kTweaked}) {
    std::vector<Block> messages(rows.size());
    std::vector<Block> bits(kTiles);
    OtHash(stream, form).Messages(kFirstTile, offset, rows, messages.data());
    OtHash(stream, form).Bits(kFirstTile, offset, rows, bits.data());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t ot = kFirstTile * kBlockBits + i;
      const auto permute = [&](Block block) {
        AesKernels().front().encrypt(stream.hash_key ^ Block{ot / 2048, 0}, &block, &block, 1);
        return block;
      };
      const Block once = permute(rows[i] ^ offset);
      const Block expected =
          once ^ (form == OtHash::Form::kPlain ? rows[i] ^ offset : permute(once ^ Block{ot, stream.nonce.high}));
      ASSERT_TRUE(messages[i] == expected) << i;
      ASSERT_EQ(BitOf(bits[i / kBlockBits], i % kBlockBits), BitOf(expected, i % kBlockBits)) << i;
    }
  }
}

}  // namespace
}  // namespace duet
