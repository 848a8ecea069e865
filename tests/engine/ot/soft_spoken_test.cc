// SoftSpokenOT's trees, and its two checks against a receiver that cheats in just the way that each is there for.
#include "engine/ot/soft_spoken.h"

#include <set>

#include "engine/ot/checked_extension.h"
#include "tests/support/cheating.h"

namespace duet {
namespace {

const EpochKeys& CheckedKeys(std::size_t side) { return KeysIn(KeyDomain::kCutAndChoose, side).cut_and_choose(); }

std::size_t DigitOfDelta(std::size_t digit) {
  std::size_t value = 0;
  for (std::size_t bit = 0; bit < kDigitBits; ++bit)
    value |= BitOf(*CheckedKeys(0).sender.delta, kDigitBits * digit + bit) << bit;
  return value;
}

// How it ends for side 0, which sends two tiles, when side 1 flips a bit in each of these blocks of one message.
std::string OutcomeOfFlipping(std::size_t message, const std::vector<std::size_t>& blocks,
                              std::string* calls = nullptr) {
  Taps taps;
  taps[1].rewrite = [&](std::size_t index, MutableBytes bytes) {
    for (const std::size_t block : blocks)
      bytes[index == message ? block * sizeof(Block) : 0] ^= index == message ? 4 : 0;
  };
  std::array<RecordingGuard, 2> guards;
  const TaskId task = NewTask();
  std::string outcome = ErrorOf([&] {
    RunBoth(taps, [&](std::size_t side, Channel& peer) {
      ExtendWithChecks(peer, CheckedKeys(side), Extension::kSoftSpokenWithTreeCheck,
                       StreamIds(task).NextBothWays(side == 0), side == 0 ? 2 : 0, side == 0 ? 0 : 2, guards.at(side));
    });
  });
  if (calls != nullptr) *calls = guards[0].calls;
  return outcome;
}

TEST(SoftSpoken, TheSenderGetsEveryLeafButThoseThatDeltaNames) {
  const StreamId::Parameters stream = StreamIds(NewTask()).Next(0).Consume();
  std::vector<Block> message(kTreeBlocks);
  const SecretArray<Block> all = GrowReceiversLeaves(CheckedKeys(1).receiver, stream, message);
  const SecretArray<Block> most = GrowSendersLeaves(CheckedKeys(0).sender, stream, message);
  std::set<std::uint64_t> seen;
  for (std::size_t leaf = 0; leaf < all.size(); ++leaf) {
    EXPECT_EQ(all[leaf] == most[leaf], leaf / kDigits != DigitOfDelta(leaf % kDigits)) << leaf;
    seen.insert(all[leaf].low);
  }
  EXPECT_EQ(seen.size(), all.size());
  // Unmasked, the last level's two sums would give the missing leaf.
  Block sum{};
  for (std::size_t x = 0; x < kLeavesPerDigit; ++x) sum ^= all[x * kDigits];
  EXPECT_FALSE(sum == (message[kTreeBlocks - 2 * kDigits] ^ message[kTreeBlocks - 2 * kDigits + 1]));
}

TEST(SoftSpoken, ChecksTheTreesAndThenTheColumns) {
  std::string calls;
  EXPECT_EQ(OutcomeOfFlipping(0, {}, &calls), "no error");
  EXPECT_EQ(calls, "jj");
  auto ends = MakeMemoryChannels();
  RecordingGuard guard;
  EXPECT_THAT(ErrorOf([&] {
                ExtendWithChecks(*ends[0], CheckedKeys(0), Extension::kSoftSpoken,
                                 StreamIds(NewTask()).NextBothWays(true), 1, 1, guard);
              }),
              IsError("INTERNAL", "unchecked trees"));
}

// A sum on the side that delta names is never read, so a cheater that guesses so is not caught, and changes nothing.
TEST(SoftSpoken, CatchesAnyWrongSumThatIsRead) {
  for (std::size_t block = 0; block < kTreeBlocks; ++block) {
    const std::size_t level = block / (2 * kDigits) + 1;
    const bool is_read = block % 2 != ((DigitOfDelta(block / 2 % kDigits) >> level) & 1);
    ASSERT_EQ(OutcomeOfFlipping(0, {block}), is_read ? "CHEATING: its OT trees are inconsistent" : "no error") << block;
  }
}

TEST(SoftSpoken, CatchesAnyWrongHash) {
  for (std::size_t block = kTreeBlocks; block < kCheckedTreeBlocks; ++block)
    ASSERT_EQ(OutcomeOfFlipping(0, {block}), "CHEATING: its OT trees are inconsistent") << block;
}

TEST(SoftSpoken, CatchesAnotherChoiceInAnyDigitThatIsNotZero) {
  for (std::size_t digit = 0; digit < kDigits; ++digit) {
    const std::string expected = DigitOfDelta(digit) != 0 ? "CHEATING: its OT matrix is inconsistent" : "no error";
    ASSERT_EQ(OutcomeOfFlipping(1, {digit}), expected) << digit;
    ASSERT_EQ(OutcomeOfFlipping(1, {digit, kDigits + digit}), expected) << digit;
  }
}

}  // namespace
}  // namespace duet
