#include "engine/backends/authenticated/authenticated.h"

#include <set>

#include "tests/support/cheating.h"
#include "tests/support/correlations.h"

namespace duet {
namespace {

// Party 0 garbles one gate, whose output both learn.
class CheatingAtAuthenticated : public testing::Test {
 protected:
  // Each side's last messages, counted back from its end.
  enum Garblers : std::uint8_t { kItsMaskTally = 1, kItsMasks, kErrors, kItsOpeningsTally, kTable, kItsOpenings };
  enum Evaluators : std::uint8_t {
    kMaskTally = 1,
    kMasks,
    kOutputTally,
    kOutput,
    kLabels,
    kOpeningsTally,
    kOperands,
    kOpenings
  };

  CheatingAtAuthenticated() { honest_.Run(Authenticated(), plan_, TwoBits(1, 1)); }

  std::size_t Messages(std::size_t side) const { return honest_.taps.at(side).sizes.size(); }

  std::string Flipped(std::size_t cheater, std::size_t from_end, std::size_t bit = 0,
                      const Values& inputs = TwoBits(1, 1)) {
    run_.emplace();
    FlipIn(run_->taps.at(cheater), Messages(cheater) - from_end, bit);
    return AgainstCheater(cheater, *run_, Authenticated(), plan_, inputs);
  }

  // How many of its messages the honest side held back.
  std::size_t Withheld(std::size_t side) const { return Messages(side) - run_->taps.at(side).sizes.size(); }

  const Plan plan_ = OneGate(TwoBits(1, 1), Audience::kBoth);
  ProtocolRun honest_;
  std::optional<ProtocolRun> run_;
};

TEST_F(CheatingAtAuthenticated, WhetherAWrongTableIsCaughtDoesNotDependOnTheInput) {
  constexpr int kTries = 100;
  for (const std::size_t row : {0, 1}) {
    for (const std::uint64_t input : {0, 1}) {
      double caught = 0;
      for (int i = 0; i < kTries; ++i) {
        const std::string outcome = Flipped(0, kTable, row * kBlockBits, TwoBits(1, input));
        if (outcome == fmt::format("0x{}", input)) continue;
        ASSERT_THAT(outcome, IsError("CHEATING", "garbled a gate wrongly"));
        ++caught;
      }
      EXPECT_THAT(caught, IsAboutShare(0.5, kTries));
    }
  }
}

TEST_F(CheatingAtAuthenticated, AGateThatGivesTheOppositeIsCaughtBeforeAnyOutput) {
  EXPECT_THAT(Flipped(0, kTable, 2 * kBlockBits), IsError("CHEATING", "garbled a gate wrongly"));
  EXPECT_EQ(Withheld(1), kOutput);
  EXPECT_EQ(run_->sides[1].released_at, std::nullopt);
}

// If the gates were judged first, the verdict's kind would show a wire's value.
TEST_F(CheatingAtAuthenticated, AnAlteredOpeningIsCaughtBeforeTheGatesAreProvenOrJudged) {
  for (std::size_t i = 0; i < 20; ++i) {
    EXPECT_THAT(Flipped(0, kItsOpenings, i % 2), IsError("CHEATING", "altered a share that it opened"));
    EXPECT_THAT(Flipped(1, kOpenings, i % 2), IsError("CHEATING", "altered a share that it opened"));
    EXPECT_EQ(Withheld(0), kItsOpeningsTally);
  }
}

// In a plain XOR of MACs they would.
TEST_F(CheatingAtAuthenticated, TwoAlteredOpeningsDoNotCancel) {
  ProtocolRun run;
  run.taps[1].rewrite = [&](std::size_t index, MutableBytes message) {
    message[0] ^= index == Messages(1) - kOpenings ? 3 : 0;
  };
  EXPECT_THAT(AgainstCheater(1, run, Authenticated(), plan_, TwoBits(1, 1)), IsError("CHEATING", "altered a share"));
}

TEST_F(CheatingAtAuthenticated, AnEvaluatorThatLiesAboutAMaskedValueIsSentNothingMore) {
  for (const std::size_t operand : {0, 1}) {
    EXPECT_THAT(Flipped(1, kOperands, operand), IsError("CHEATING", "whose label it does not have"));
    EXPECT_EQ(Withheld(0), kItsOpeningsTally);
    EXPECT_EQ(run_->sides[0].released_at, std::nullopt);
  }
}

TEST_F(CheatingAtAuthenticated, NeitherSideCanForgeAnOutput) {
  EXPECT_THAT(Flipped(0, kItsMasks), IsError("CHEATING", "forged an output"));
  EXPECT_EQ(Withheld(1), kOutput);
  EXPECT_THAT(Flipped(1, kOutput), IsError("CHEATING", "forged an output"));
  EXPECT_THAT(Flipped(1, kMasks), IsError("CHEATING", "forged an output"));
}

TEST_F(CheatingAtAuthenticated, ASideThatWithholdsItsProofsGetsNoOutput) {
  for (const auto& [cheater, from_end] : {std::pair<std::size_t, std::size_t>(0, kErrors), {1, kLabels}}) {
    ProtocolRun run;
    run.taps.at(cheater).cut_after = StartOf(honest_.taps.at(cheater), Messages(cheater) - from_end);
    EXPECT_THAT(AgainstCheater(cheater, run, Authenticated(), plan_, TwoBits(1, 1)), testing::StartsWith("LINK_LOST"));
    EXPECT_EQ(run.sides.at(1 - cheater).released_at, std::nullopt);
  }
}

// The honest input is 0, so that no input of the cheater's gives 1.
TEST_F(CheatingAtAuthenticated, NoAlteredMessageBringsAWrongAnswer) {
  for (const std::size_t cheater : {0, 1}) {
    for (std::size_t turn = 0; turn < 4 * Messages(cheater); ++turn) {
      EXPECT_THAT(Flipped(cheater, 1 + turn / 4, turn % 4 * 43, TwoBits(1 - cheater, cheater)),
                  testing::AnyOf("0x0", testing::StartsWith("CHEATING")));
    }
  }
}

TEST_F(CheatingAtAuthenticated, OutputsAreAnnouncedJustBeforeTheyLeave) {
  EXPECT_EQ(honest_.sides[0].released_at, StartOf(honest_.taps[0], Messages(0) - kItsMasks));
  EXPECT_EQ(honest_.sides[1].released_at, StartOf(honest_.taps[1], Messages(1) - kOutput));
  ProtocolRun run;
  run.Run(Authenticated(), OneGate(TwoBits(1, 1), Audience::kParty0), TwoBits(1, 1));
  EXPECT_EQ(run.taps[0].sizes.size(), Messages(0) - kItsMasks);
  EXPECT_EQ(run.sides[0].released_at, std::nullopt);
}

// All inputs and outputs are zero here, and nothing that either side sends may show it.
TEST(AuthenticatedGarbling, AllThatIsSentLooksRandom) {
  const Circuit circuit{
      .widths = {{2, 1}, {1}}, .gates = {{GateKind::kAnd, 2, 4}, {GateKind::kAnd, 5, 3}}, .outputs = {6}};
  const Values zeros = {Column(2, true, 1 << 15), Column(1, true, 1 << 15)};
  ProtocolRun run;
  run.Run(Authenticated(), VerbatimPlanOf(circuit, zeros, {}, {Audience::kParty0}), zeros);
  for (const ProtocolRun::Side& side : run.sides) EXPECT_TRUE(LooksUniform(side.online));
  EXPECT_TRUE(LooksUniform(Bytes(run.sides[0].online).first((1 << 15) / 8)));
}

// Two gates under one tweak and one delta would have tables that differ only by shares of the masks, which are zero
// for constants.
TEST(AuthenticatedGarbling, NoTweakRepeatsWithinAJobOrAcrossJobsOfOneTaskId) {
  constexpr std::size_t kRows = 300;
  const Circuit circuit{.widths = {{0, 0}, {1}}, .gates = {{GateKind::kAnd, kOneWire, kOneWire}}, .outputs = {2}};
  const Values inputs = {Column(0, true, kRows), Column(0, true, kRows)};
  std::set<std::uint64_t> seen;
  for (int i = 0; i < 2; ++i) {
    ProtocolRun run{.task = {}};
    run.Run(Authenticated(), VerbatimPlanOf(circuit, inputs), inputs);
    const Tap& tap = run.taps[0];
    for (const Block& block : tap.BlocksAt(StartOf(tap, tap.sizes.size() - 5), 2 * kRows)) seen.insert(block.high);
  }
  EXPECT_EQ(seen.size(), 4 * kRows);
}

TEST(AuthenticatedGarbling, AHundredMillionGatesFitAGigabyte) {
  const SharedProgram program = ProgramOf("input a.x: u64[n]; input b.y: u64[n]; output r = sum(a.x * b.y) to a, b");
  const auto price = [&](std::uint64_t rows) {
    return Authenticated().Price(BoundPlanOf(GraphAt(*program, {rows})), Party::k0);
  };
  EXPECT_GT(price(50'000).and_gates, 100'000'000U);
  EXPECT_LT(price(50'000).memory, 500'000'000U);
  EXPECT_LT(price(500'000).memory, 500'000'000U);
}

}  // namespace
}  // namespace duet
