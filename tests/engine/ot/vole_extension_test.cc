// The rounds of the extension, on a base that the test deals: what right VOLEs cannot show, and peers that cheat.
#include "engine/ot/vole_extension.h"

#include <set>

#include "tests/support/correlations.h"
#include "tests/support/errors.h"

namespace duet {
namespace {

// Side 0 sends.
class VoleRounds : public testing::Test {
 protected:
  static constexpr LpnParameters kSet = VoleExtension::kSet;
  enum Message : std::uint8_t { kTrees, kSums, kHash };

  VoleRounds() {
    FillPseudorandom(AsMutableBytes(senders_base_.keys));
    FillPseudorandom(AsMutableBytes(factors_));
  }

  // Returns the error, if there is one.
  std::string Run(std::size_t count, const Block& matrix_key = {}) {
    ReceiverVoles base = ReceiverVoles::WithRoomFor(factors_.size());
    std::ranges::copy(factors_, base.factors.begin());
    std::ranges::copy(senders_base_.keys, base.macs.begin());
    AddScaled(base.macs, factors_, *senders_base_.delta);
    std::vector<Block> factors(factors_.size());
    for (std::size_t i = 0; i < factors.size(); ++i) factors[i].low = factors_[i];
    receiver_.emplace(SubfieldArithmetic(), matrix_key, base.macs, factors);
    factors.resize(count);
    return ErrorOf([&] {
      RunBoth(taps_, [&](std::size_t side, Channel& peer) {
        StreamIds streams(TaskId{});
        Prg dealer(Block{1, 2});
        const auto deal = [&](std::span<Block> rows) {
          dealer.Fill(rows);
          for (Block& row : rows) row = WithLowestBit(row, 0) ^ Times(side & BitOf(row, 0), *senders_base_.delta);
        };
        const VoleExtension::Task task{peer, streams, 0, &guards_.at(side), deal};
        const Block delta = *senders_base_.delta;
        if (side == 0) {
          SenderVoles voles{Secret(delta), SecretArray<Block>(count)};
          VoleSender(SubfieldArithmetic(), matrix_key, {delta, delta}, senders_base_.keys).Take(task, voles.keys);
          sent_ = std::move(voles);
          return;
        }
        ReceiverVoles voles = ReceiverVoles::WithRoomFor(count);
        receiver_->Take(task, voles.macs, factors);
        std::ranges::transform(factors, voles.factors.begin(), &Block::low);
        received_ = std::move(voles);
      });
    });
  }

  std::string RunAltered(std::size_t side, std::size_t message, std::initializer_list<std::size_t> bytes,
                         std::size_t count = 1) {
    taps_ = {};
    taps_.at(side).rewrite = [&](std::size_t index, MutableBytes sent) {
      if (index != message) return;
      for (const std::size_t byte : bytes) sent[byte] ^= 4;
    };
    return Run(count);
  }

  void ZeroFactors(std::size_t first, std::size_t count) { std::fill_n(&factors_[first], count, 0); }

  SenderVoles senders_base_{Secret(WithLowestBit(Random<Block>(), 1)), SecretArray<Block>(VoleExtension::kBase)};
  std::vector<std::uint64_t> factors_ = std::vector<std::uint64_t>(VoleExtension::kBase);
  Taps taps_;
  std::array<RecordingGuard, 2> guards_;
  std::optional<VoleReceiver> receiver_;
  std::optional<SenderVoles> sent_;
  std::optional<ReceiverVoles> received_;
};

constexpr std::string_view kCaught = "CHEATING: its trees for VOLE are inconsistent";

TEST_F(VoleRounds, AreEachCheckedAndGiveNewRandomVoles) {
  ASSERT_EQ(Run(VoleExtension::kOutputs + 4097), "no error");
  EXPECT_TRUE(AreVoles(*sent_, *received_));
  EXPECT_EQ(guards_[1].calls, "jj");
  EXPECT_TRUE(LooksUniform(AsBytes(received_->factors).last(1 << 16)));
  // The next round's base was never handed out: with it, its columns would be known but for the noise.
  EXPECT_GE(kSet.columns() - VoleExtension::kOutputs, VoleExtension::kBase);
  EXPECT_NE(received_->factors[0], received_->factors[VoleExtension::kOutputs]);
}

TEST_F(VoleRounds, HaveOneNoisyPlaceInEachTreeWithItsOwnValue) {
  ZeroFactors(0, kSet.rows);
  ASSERT_EQ(Run(64 * kSet.places()), "no error");
  std::set<std::size_t> places;
  for (std::size_t tree = 0; tree < 64; ++tree) {
    const auto noise = std::span(received_->factors).subspan(tree * kSet.places(), kSet.places());
    EXPECT_EQ(std::ranges::count(noise, 0), kSet.places() - 1);
    EXPECT_EQ(std::ranges::max(noise), factors_[kSet.rows + tree]);
    places.insert(std::ranges::max_element(noise) - noise.begin());
  }
  EXPECT_GT(places.size(), 48U);
}

// With ones for a secret and no noise, a factor is the sum of its column's coefficients.
TEST_F(VoleRounds, HaveCoefficientsFromTheWholeFieldThatFollowTheKey) {
  std::ranges::fill(factors_, 1);
  ZeroFactors(kSet.rows, kSet.trees);
  ASSERT_EQ(Run(4096), "no error");
  EXPECT_TRUE(LooksUniform(AsBytes(received_->factors)));
  const std::uint64_t first = received_->factors[0];
  ASSERT_EQ(Run(1, {0, 1}), "no error");
  EXPECT_NE(received_->factors[0], first);
}

// One row in 64 has a factor, so a column of ten entries misses them all with a chance of 0.854.
TEST_F(VoleRounds, HaveTenEntriesInAColumn) {
  std::ranges::fill(factors_, 0);
  std::fill_n(&factors_[kSet.rows - 1024], 1024, 1);
  ASSERT_EQ(Run(100'000), "no error");
  EXPECT_NEAR(std::ranges::count(received_->factors, 0), 85'429, 650);
}

// With a base of zeros the keys are the leaves. Those of a bare half-tree have no lowest bit, and add up to delta.
TEST_F(VoleRounds, HashTheirLeaves) {
  std::ranges::fill(senders_base_.keys, Block{});
  ASSERT_EQ(Run(4096), "no error");
  EXPECT_NEAR(std::ranges::count_if(sent_->keys, [](Block key) { return BitOf(key, 0) == 1; }), 2048, 200);
  EXPECT_TRUE(LooksUniform(AsBytes(taps_[0].BlocksAt(kSet.levels() * sizeof(Block), kSet.trees))));
}

// Without noise, the receiver's sums are the masks alone.
TEST_F(VoleRounds, MaskEachSumOfTheNoiseByItsOwnFactor) {
  ZeroFactors(kSet.rows, kSet.trees);
  ASSERT_EQ(Run(1), "no error");
  EXPECT_EQ(taps_[1].BlocksAt(sizeof(Block), 2), (std::vector<Block>{{factors_.end()[-2], 0}, {factors_.back(), 0}}));
}

TEST_F(VoleRounds, CatchAnAlteredSenderAndThenGiveNothing) {
  for (const std::size_t level : {std::size_t{0}, kSet.depth / 2, kSet.levels() - 1})
    EXPECT_EQ(RunAltered(0, kTrees, {level * sizeof(Block) + 9}), kCaught) << level;
  EXPECT_EQ(RunAltered(0, kSums, {kSet.trees * sizeof(Block) - 1}), kCaught);
  EXPECT_EQ(RunAltered(0, kSums, {0, sizeof(Block)}), kCaught);
  EXPECT_EQ(RunAltered(0, kHash, {31}), kCaught);
  EXPECT_EQ(RunAltered(0, kHash + 1 + kSums, {0}, VoleExtension::kOutputs + 1), kCaught);
  EXPECT_FALSE(received_.has_value() || receiver_->is_ready());
}

// Its lie changes the sender's sums by a multiple of delta, and it gets only a hash that it cannot match.
TEST_F(VoleRounds, LeaveAnAlteredReceiverWithAFailedCheck) {
  for (const std::size_t byte : {0, 16, 32}) EXPECT_EQ(RunAltered(1, 0, {byte}), kCaught) << byte;
}

TEST_F(VoleRounds, GiveNothingOnceTheKeysAreLost) {
  guards_[0].has_lost_keys = true;
  EXPECT_EQ(Run(1), "CHEATING: the keys are lost");
}

// The sender's sums and the receiver's factor are the numbers that cross.
TEST(VoleRoundsInFp, RefuseANumberOutsideTheField) {
  const std::vector<Block> zeros(VoleExtension::kBase);
  for (const std::size_t cheater : {0, 1}) {
    Taps taps;
    taps.at(cheater).rewrite = [&](std::size_t index, MutableBytes message) {
      if (index == 1 - cheater) std::ranges::fill(message.subspan(sizeof(Block), sizeof(Block)), 0xff);
    };
    const auto run = [&](std::size_t side, Channel& peer) {
      StreamIds streams(TaskId{});
      RecordingGuard guard;
      const VoleExtension::Task task{peer, streams, 0, &guard,
                                     [](std::span<Block> rows) { std::ranges::fill(rows, Block{}); }};
      const VoleArithmetic& fp = ArithmeticOf(FieldId::kPrime);
      std::array<Block, 2> out{};
      if (side == 0) return VoleSender(fp, {}, {}, zeros).Take(task, out);
      VoleReceiver(fp, {}, zeros, zeros).Take(task, out, out);
    };
    EXPECT_THAT(ErrorOf([&] { RunBoth(taps, run); }), IsError("CHEATING", "not in the field"));
  }
}

// With ones for a secret, a column is the sum of its ten coefficients, and each part has the same ones.
TEST(VoleArithmetics, OfWholeFieldsDrawRandomCoefficients) {
  for (const FieldId field : kFieldIds) {
    const std::vector<Block> base(2 * VoleArithmetic::kRows, kFieldOne);
    std::vector<Block> columns(2 * 1024);
    Prg matrix(Block{});
    ArithmeticOf(field).AddColumns(matrix, base, 2, columns);
    EXPECT_TRUE(LooksUniform(AsBytes(std::span(columns).first(1024))));
    EXPECT_TRUE(std::equal(columns.begin(), columns.begin() + 1024, columns.begin() + 1024));
  }
}

}  // namespace
}  // namespace duet
