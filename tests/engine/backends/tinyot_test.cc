#include "engine/backends/tinyot/tinyot.h"

#include "tests/support/cheating.h"
#include "tests/support/correlations.h"

namespace duet {
namespace {

// One gate, whose output both learn. The parameter is the cheater's side.
class CheatingAtTinyOt : public testing::TestWithParam<std::size_t> {
 protected:
  // Each side's last messages, counted back from its end.
  enum Message : std::uint8_t { kOutputHash = 1, kOutput, kOpeningsHash, kOpenings };

  static std::size_t cheater() { return GetParam(); }
  // The cheater's bit is 1.
  static Values InputsWith(std::uint64_t honest) { return cheater() == 0 ? TwoBits(1, honest) : TwoBits(honest, 1); }

  ProtocolRun& NewRun() {
    run_.emplace().source = source_;
    return *run_;
  }
  void RunHonestly() {
    NewRun().Run(TinyOt(), plan_, TwoBits(1, 1));
    honest_ = run_->taps;
  }
  void SetUp() override { RunHonestly(); }

  std::size_t Messages(std::size_t side) const { return honest_.at(side).sizes.size(); }
  std::string Flipped(std::size_t from_end, std::size_t bit = 0, std::uint64_t honest_input = 1) {
    FlipIn(NewRun().taps.at(cheater()), Messages(cheater()) - from_end, bit);
    return AgainstCheater(cheater(), *run_, TinyOt(), plan_, InputsWith(honest_input));
  }
  // How many of its messages the honest side held back.
  std::size_t Withheld() const { return Messages(1 - cheater()) - run_->taps.at(1 - cheater()).sizes.size(); }

  const Plan plan_ = OneGate(TwoBits(1, 1), Audience::kBoth);
  OtSource source_ = OtSource::kAlsz;
  Taps honest_;
  std::optional<ProtocolRun> run_;
};

INSTANTIATE_TEST_SUITE_P(Roles, CheatingAtTinyOt, testing::Values(0, 1));

TEST_P(CheatingAtTinyOt, AnAlteredOpeningIsCaughtWhateverTheInputAndBeforeAnyOutput) {
  for (std::size_t i = 0; i < 40; ++i) {
    ASSERT_THAT(Flipped(kOpenings, i % 2, i / 2 % 2), IsError("CHEATING", "altered a share that it opened"));
    EXPECT_EQ(Withheld(), kOutput);
    EXPECT_EQ(run_->sides.at(1 - cheater()).released_at, std::nullopt);
  }
}

// In a plain XOR of MACs they would.
TEST_P(CheatingAtTinyOt, TwoAlteredOpeningsDoNotCancel) {
  NewRun().taps.at(cheater()).rewrite = [&](std::size_t index, MutableBytes message) {
    message[0] ^= index == Messages(cheater()) - kOpenings ? 3 : 0;
  };
  EXPECT_THAT(AgainstCheater(cheater(), *run_, TinyOt(), plan_, TwoBits(1, 1)), IsError("CHEATING", "altered a share"));
}

TEST_P(CheatingAtTinyOt, AnOutputCannotBeForged) {
  for (const std::uint64_t input : {0, 1})
    EXPECT_THAT(Flipped(kOutput, 0, input), IsError("CHEATING", "forged an output"));
}

TEST_P(CheatingAtTinyOt, ASideThatWithholdsItsHashGetsNoOutput) {
  NewRun().taps.at(cheater()).cut_after = StartOf(honest_.at(cheater()), Messages(cheater()) - kOpeningsHash);
  EXPECT_THAT(AgainstCheater(cheater(), *run_, TinyOt(), plan_, TwoBits(1, 1)), testing::StartsWith("LINK_LOST"));
  EXPECT_EQ(run_->sides.at(1 - cheater()).released_at, std::nullopt);
}

// With an honest 0, no input of the cheater's gives 1. A lie that passes only by a guess passes half of the time or
// less, so an outcome that differed by input in all of several tries would be no chance.
TEST_P(CheatingAtTinyOt, NoAlteredMessageBringsAWrongAnswerOrAnAbortThatShowsTheInput) {
  for (const OtSource source : {OtSource::kAlsz, OtSource::kFerret}) {
    source_ = source;
    RunHonestly();
    for (std::size_t from_end = 1; from_end <= Messages(cheater()); ++from_end) {
      const auto is_caught = [&](std::uint64_t input) {
        const std::string outcome = Flipped(from_end, 0, input);
        EXPECT_THAT(outcome, testing::AnyOf("0x0", fmt::format("0x{}", input), testing::StartsWith("CHEATING")));
        return outcome.starts_with("CHEATING");
      };
      int tries = 0;
      while (tries < 30 && is_caught(0) != is_caught(1)) ++tries;
      EXPECT_LT(tries, 30) << from_end;
    }
  }
}

TEST_P(CheatingAtTinyOt, OutputsAreAnnouncedJustBeforeTheyLeaveAndGoOnlyToTheirAudience) {
  const std::size_t side = GetParam();
  EXPECT_EQ(run_->sides.at(side).released_at, StartOf(honest_.at(side), Messages(side) - kOutput));
  NewRun().Run(TinyOt(), OneGate(TwoBits(1, 1), side == 0 ? Audience::kParty0 : Audience::kParty1), TwoBits(1, 1));
  EXPECT_EQ(run_->taps.at(side).sizes.size(), Messages(side) - 1);
  EXPECT_EQ(run_->sides.at(side).released_at, std::nullopt);
}

// All inputs and outputs are zero here, and nothing that either side sends may show it.
TEST(TinyOtGates, AllThatIsSentLooksRandom) {
  const Circuit circuit{
      .widths = {{2, 1}, {1}}, .gates = {{GateKind::kAnd, 2, 4}, {GateKind::kAnd, 5, 5}}, .outputs = {6}};
  const Values zeros = {Column(2, true, 1 << 15), Column(1, true, 1 << 15)};
  ProtocolRun run;
  run.Run(TinyOt(), VerbatimPlanOf(circuit, zeros, {}, {Audience::kParty0}), zeros);
  for (const ProtocolRun::Side& side : run.sides) EXPECT_TRUE(LooksUniform(side.online));
}

// A flight and a block of triples each end within a gate's rows.
TEST(TinyOtGates, ALevelMayBeWiderThanAFlightAndThanABlock) {
  constexpr std::uint64_t kRows = 100'001;
  const SharedProgram program = ProgramOf("input a.x: u8[n]; input b.y: u8[n]; output r = a.x & ~b.y to a");
  Values inputs = {Column(8, true, kRows), Column(8, true, kRows)};
  for (std::optional<Column>& input : inputs) FillPseudorandom(input->bytes());
  const Plan plan = BoundPlanOf(GraphAt(*program, {kRows}));
  ProtocolRun run{.source = OtSource::kFerret};
  run.Run(TinyOt(), plan, inputs);
  for (std::uint64_t row = 0; row < kRows; ++row)
    ASSERT_EQ(run.sides[0].outputs[0]->bytes()[row], inputs[0]->bytes()[row] & ~inputs[1]->bytes()[row]) << row;
  EXPECT_EQ(run.sides[0].online.size(), TinyOt().Price(plan, Party::k0).sent);
}

TEST(TinyOtGates, MemoryDoesNotFollowTheRowsThatStream) {
  const SharedProgram program = ProgramOf("input a.x: u64[n]; input b.y: u64[n]; output r = sum(a.x * b.y) to a, b");
  const Cost cost = TinyOt().Price(BoundPlanOf(GraphAt(*program, {5'000'000})), Party::k0);
  EXPECT_GT(cost.and_gates, 10'000'000'000U);
  EXPECT_LT(cost.memory, 400'000'000U);
}

}  // namespace
}  // namespace duet
