#include <gtest/gtest.h>

#include <optional>
#include <set>

#include "engine/correlations/ots.h"
#include "engine/crypto/aes.h"
#include "engine/ot/transfer.h"
#include "tests/support/circuits.h"
#include "tests/support/two_parties.h"

namespace duet {
namespace {

// Side 0 sends and side 1 receives. Each passes its random OTs on to a function.
Taps Extend(const TaskId& task, std::size_t count, const std::function<void(Channel&, SenderOts)>& sender,
            const std::function<void(Channel&, ReceiverOts)>& receiver) {
  Taps taps;
  KeysOfSide(0);
  RunBoth(taps, [&](std::size_t side, Channel& peer) {
    StreamIds streams(task);
    RecordingGuard guard;
    const TaskKeys task_keys{UncheckedKeys(side), side == 0, guard};
    if (side == 0) sender(peer, MakeSenderOts({peer, task_keys, streams}, count));
    if (side == 1) receiver(peer, MakeReceiverOts({peer, task_keys, streams}, count));
  });
  return taps;
}

class OtExtension : public testing::TestWithParam<std::size_t> {
 protected:
  static std::vector<std::uint8_t> RandomBits(std::uint64_t seed) {
    std::vector<std::uint8_t> bits;
    for (const Block& block : SeededBlocks(GetParam(), seed)) bits.push_back(BitOf(block, 0));
    return bits;
  }

  static std::size_t MatrixBytes() { return DivideRoundingUp(GetParam(), kBlockBits) * kBlockBits * sizeof(Block); }

  void KeepSenders(const SecretArray<Block>& zero, const SecretArray<Block>& one) {
    zero_.assign(zero.begin(), zero.end());
    one_.assign(one.begin(), one.end());
  }
  void KeepChoices(const ReceiverOts& ots) {
    for (std::size_t i = 0; i < GetParam(); ++i) choices_[i] = ots.choices[i];
  }
  void KeepReceivers(const SecretArray<Block>& messages) { received_.assign(messages.begin(), messages.end()); }

  void ExpectChosenMessages() const {
    std::vector<Block> chosen(GetParam());
    for (std::size_t i = 0; i < GetParam(); ++i) chosen[i] = choices_[i] == 1 ? one_.at(i) : zero_.at(i);
    EXPECT_TRUE(received_ == chosen);
  }

  std::vector<std::uint8_t> choices_ = RandomBits(1);
  std::vector<Block> zero_;
  std::vector<Block> one_;
  std::vector<Block> received_;
};

INSTANTIATE_TEST_SUITE_P(Sizes, OtExtension,
                         testing::Values(0, 1, 127, 128, 129, 1023, 1024, 1025, 4095, 4096, 4097, 9000));

TEST_P(OtExtension, RandomCostsSixteenBytes) {
  const Taps taps = Extend(
      NewTask(), GetParam(), [&](Channel& /*peer*/, const SenderOts& ots) { KeepSenders(ots.zero, ots.one); },
      [&](Channel& /*peer*/, const ReceiverOts& ots) {
        KeepChoices(ots);
        KeepReceivers(ots.messages);
      });
  ExpectChosenMessages();
  EXPECT_EQ(taps[0].sent.size(), 0U);
  EXPECT_EQ(taps[1].sent.size(), MatrixBytes());

  // Unhashed, every pair would differ by delta. With a counter that restarted, the matrix would repeat.
  std::set<std::uint64_t> seen;
  for (std::size_t i = 0; i < GetParam(); ++i) seen.insert((zero_[i] ^ one_[i]).low);
  for (const Block& block : taps[1].BlocksAt(0, MatrixBytes() / sizeof(Block))) seen.insert(block.low);
  EXPECT_EQ(seen.size(), GetParam() + MatrixBytes() / sizeof(Block));
}

TEST_P(OtExtension, GeneralCostsTwoMessagesMore) {
  zero_ = SeededBlocks(GetParam(), 2);
  one_ = SeededBlocks(GetParam(), 3);
  const Taps taps = Extend(
      NewTask(), GetParam(), [&](Channel& peer, SenderOts ots) { SendGeneralOts(peer, std::move(ots), zero_, one_); },
      [&](Channel& peer, ReceiverOts ots) {
        KeepChoices(ots);
        KeepReceivers(ReceiveGeneralOts(peer, std::move(ots)));
      });
  ExpectChosenMessages();
  EXPECT_EQ(taps[0].sent.size(), 32 * GetParam());
  const std::vector<Block> sent = taps[0].BlocksAt(0, 2 * GetParam());
  for (std::size_t i = 0; i < GetParam(); ++i) ASSERT_FALSE((sent[2 * i] ^ sent[2 * i + 1]) == (zero_[i] ^ one_[i]));
}

TEST_P(OtExtension, CorrelatedCostsOneMessageMore) {
  const Block offset{0x1234, 0x5678};
  const Taps taps = Extend(
      NewTask(), GetParam(),
      [&](Channel& peer, SenderOts ots) {
        for (const Block& message : SendCorrelatedOts(peer, std::move(ots), {&offset, 1})) {
          zero_.push_back(message);
          one_.push_back(message ^ offset);
        }
      },
      [&](Channel& peer, ReceiverOts ots) {
        KeepChoices(ots);
        KeepReceivers(ReceiveCorrelatedOts(peer, std::move(ots)));
      });
  ExpectChosenMessages();
  EXPECT_EQ(taps[0].sent.size(), 16 * GetParam());
}

TEST_P(OtExtension, RechoosingCostsOneBitMore) {
  const Taps taps = Extend(
      NewTask(), GetParam(),
      [&](Channel& peer, SenderOts ots) {
        const SenderOts rechosen = Rechoose(peer, std::move(ots));
        KeepSenders(rechosen.zero, rechosen.one);
      },
      [&](Channel& peer, ReceiverOts ots) {
        KeepReceivers(Rechoose(peer, std::move(ots), Choices(choices_)).messages);
      });
  ExpectChosenMessages();
  EXPECT_EQ(taps[1].sent.size(), MatrixBytes() + DivideRoundingUp(GetParam(), 8));
}

// Otherwise the XOR of two blocks' matrices would show the XOR of their choices.
TEST(OtStreams, StoredSeedsNeverGiveTheSameMatrixTwice) {
  for (const Extension extension : {Extension::kAlsz, Extension::kSoftSpoken}) {
    std::set<std::uint64_t> seen;
    for (int run = 0; run < 2; ++run) {
      const std::vector<Block> choices(100);
      ReceiverMatrix matrix(KeysOfSide(1).receiver, extension, StreamIds(NewTask()).Next(0), choices);
      for (Bytes piece = matrix.NextPiece(); !piece.empty(); piece = matrix.NextPiece()) {
        for (std::size_t at = 0; at < piece.size(); at += sizeof(Block))
          seen.insert(*reinterpret_cast<const std::uint64_t*>(&piece[at]));
      }
    }
    EXPECT_EQ(seen.size() * sizeof(Block), 2 * MatrixPieces::Traffic(extension, 100));
  }
}

TEST(OtStreams, TheMessageIsTheHashOfTheRowUnderTheStreamsKey) {
  const TaskId task = NewTask();
  Block message{};
  Extend(
      task, 1, [](Channel&, const SenderOts&) {},
      [&](Channel& /*peer*/, const ReceiverOts& ots) { message = ots.messages[0]; });

  const auto encrypt = [](Block key, Block block) {
    AesKernels().front().encrypt(key, &block, &block, 1);
    return block;
  };
  const auto [nonce, hash_key] = StreamIds(task).Next(0).Consume();
  Block row{};
  for (std::size_t i = 0; i < kBaseOts; ++i) {
    const Block column = encrypt(encrypt(encrypt(KeysOfSide(1).receiver.zero_seeds[i], nonce), hash_key), {0, 0});
    (i < 64 ? row.low : row.high) |= BitOf(column, 0) << (i % 64);
  }
  EXPECT_TRUE(message == (encrypt(hash_key, row) ^ row));
}

}  // namespace
}  // namespace duet
