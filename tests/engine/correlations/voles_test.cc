// VOLEs as a job's demand gets them: from every source, at their price, and under one delta.
#include "engine/correlations/voles.h"

#include "engine/correlations/supply.h"
#include "tests/support/correlations.h"
#include "tests/support/errors.h"

namespace duet {
namespace {

class VoleDemands : public testing::Test {
 protected:
  // Side 0 makes the demand's kind, from new generators.
  void ExpectRightAndAtItsPrice(const Demand& demand) {
    const std::array kinds = {demand.kind, Describe(demand.kind).counterpart};
    const auto keys_of = [&](std::size_t side) -> auto& {
      return KeysIn(Describe(demand.kind).domain, side, demand.options.checks);
    };
    std::array<std::vector<Correlations>, 2> blocks;
    taps_ = {};
    RunBoth(taps_, [&, id = NewTask()](std::size_t side, Channel& peer) {
      StreamIds streams(id);
      RecordingGuard guard;
      const TaskKeys task_keys{keys_of(side), side == 0, guard};
      for (std::uint64_t block = 0; block < demand.blocks(); ++block) {
        blocks.at(side).push_back(
            Describe(kinds.at(side))
                .generate(peer, task_keys, streams, demand.ItemsInBlock(block), demand.ResolvedOptions()));
      }
      states_.at(side) = task_keys.generators;
    });
    for (std::uint64_t block = 0; block < demand.blocks(); ++block) {
      ASSERT_TRUE(Correlated(demand.kind, blocks[0][block], blocks[1][block])) << block;
      if (const auto* sender = std::get_if<SenderVoles>(&blocks[0][block])) {
        ASSERT_EQ(sender->size(), demand.ItemsInBlock(block));
        ASSERT_EQ(*sender->delta, WithLowestBit(*keys_of(0).semi_honest().sender.delta, 1));
      }
    }
    EXPECT_THAT(TrafficToMake({&demand, 1}), testing::ElementsAre(taps_[0].sent.size(), taps_[1].sent.size()));
  }

  Taps taps_;
  std::array<std::shared_ptr<GeneratorState>, 2> states_;
};

TEST_F(VoleDemands, HaveTheEpochsDeltaFromEverySource) {
  for (const OtSource source : {OtSource::kAlsz, OtSource::kSoftSpoken, OtSource::kFerret}) {
    for (const OtChecks checks : {OtChecks::kOn, OtChecks::kOff})
      ExpectRightAndAtItsPrice({Kind::kVoleSend, 8193, {.ot = source, .checks = checks}});
  }
}

TEST_F(VoleDemands, AreExtendedInEitherDirectionOnceThatIsCheaper) {
  ExpectRightAndAtItsPrice({Kind::kVoleSend, kLeastVolesToExtend - 1, {.ot = OtSource::kAuto}});
  EXPECT_FALSE(states_[0]->voles(std::nullopt).Has(VoleRole::kSender));
  const std::size_t packed = taps_[0].sent.size() + taps_[1].sent.size();
  for (const Kind kind : {Kind::kVoleSend, Kind::kVoleReceive, Kind::kCheckedVoleSend}) {
    const Demand demand{kind, kLeastVolesToExtend, {.ot = OtSource::kAuto}};
    ExpectRightAndAtItsPrice(demand);
    EXPECT_LT(taps_[0].sent.size() + taps_[1].sent.size(), packed);
    EXPECT_TRUE(states_[0]->can_continue() && Suits(*states_[0], {&demand, 1}));
    EXPECT_FALSE(Suits(*states_[1], {&demand, 1}));
    EXPECT_LE(states_[0]->memory(), demand.MemoryToMake(4));
  }
}

TEST_F(VoleDemands, GoOnIntoASecondRoundWithAndWithoutChecks) {
  for (const OtChecks checks : {OtChecks::kOn, OtChecks::kOff})
    ExpectRightAndAtItsPrice({Kind::kVoleSend, VoleExtension::kOutputs + 1, {.ot = OtSource::kAuto, .checks = checks}});
}

TEST_F(VoleDemands, UseNoLpnWhereFerretIsRuledOut) {
  for (const GeneratorOptions options : {GeneratorOptions{.ot = OtSource::kSoftSpoken},
                                         Describe(Kind::kVoleSend).ForRefill({.ot = OtSource::kSoftSpoken})}) {
    ExpectRightAndAtItsPrice({Kind::kVoleSend, kLeastVolesToExtend, options});
    for (const auto& state : states_) EXPECT_EQ(state->memory(), 0U);
  }
}

TEST(VolePrices, AreTheseBytesEach) {
  const auto bytes = [](std::uint64_t count) {
    const auto traffic = TrafficToMake(std::array{Demand{Kind::kVoleSend, count, {.ot = OtSource::kAuto}}});
    return static_cast<double>(traffic[0] + traffic[1]) / static_cast<double>(count);
  };
  EXPECT_NEAR(bytes(1'320'000), 2.65, 0.01);
  EXPECT_NEAR(bytes(27'000'000), 0.44, 0.01);
}

TEST(FerretSizes, GrowWithADemandThatSendsLittleElse) {
  const auto size = [](Kind kind, std::uint64_t items) {
    return Demand{kind, items, {.ot = OtSource::kAuto}}.ResolvedOptions().ferret;
  };
  EXPECT_EQ(size(Kind::kOtSend, 1'000'000), FerretSize::kSmall);
  EXPECT_EQ(size(Kind::kOtReceive, 5'000'000), FerretSize::kMedium);
  EXPECT_EQ(size(Kind::kOtSend, 20'000'000), FerretSize::kLarge);
  EXPECT_EQ(size(Kind::kBitTriples, 80'000'000), FerretSize::kLarge);
  EXPECT_EQ(size(Kind::kRing64Triples, 1'000'000), FerretSize::kSmall);
}

// A direction that was passed over goes on from the middle of a group of trees.
TEST(FerretDirections, MayTakeTurns) {
  const std::array kinds = {Kind::kOtSend, Kind::kOtReceive, Kind::kOtSend, Kind::kBitTriples, Kind::kOtReceive};
  std::array<std::vector<Correlations>, 2> blocks;
  Taps taps;
  RunBoth(taps, [&, id = NewTask()](std::size_t side, Channel& peer) {
    StreamIds streams(id);
    RecordingGuard guard;
    const TaskKeys task_keys{KeysIn(KeyDomain::kSemiHonest, side), side == 0, guard};
    for (const std::size_t count : {300, 5000}) {
      for (const Kind kind : kinds) {
        blocks.at(side).push_back(Describe(side == 0 ? kind : Describe(kind).counterpart)
                                      .generate(peer, task_keys, streams, count, {.ot = OtSource::kFerret}));
      }
    }
  });
  for (std::size_t i = 0; i < blocks[0].size(); ++i) EXPECT_TRUE(Correlated(blocks[0][i], blocks[1][i])) << i;
}

}  // namespace
}  // namespace duet
