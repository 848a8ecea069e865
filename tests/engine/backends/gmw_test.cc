// What right answers cannot show: what is on the wire, and what is not.
#include "engine/backends/gmw/gmw.h"

#include <set>

#include "tests/support/circuits.h"
#include "tests/support/correlations.h"
#include "tests/support/errors.h"
#include "tests/support/run_protocol.h"

namespace duet {
namespace {

TEST(Gmw, SendsFourBitsPerAndInOneFlightPerLevel) {
  Dice dice(1);
  for (const std::size_t rows : {4, 100, 1024}) {
    const Values inputs = {RandomColumn(dice, 16, false, 1), RandomColumn(dice, 16, true, rows)};
    const Plan plan = PlanOf(Comparison(16), inputs, {}, {Audience::kParty1});
    ProtocolRun run;
    run.Run(Gmw(), plan, inputs);
    EXPECT_EQ(run.sides.at(0).online.size(), plan.and_gates * 2 / 8 + DivideRoundingUp(rows, 8));
    EXPECT_EQ(run.sides.at(1).online.size(), plan.and_gates * 2 / 8);
    EXPECT_EQ(run.taps[0].traffic.flights, kCheckedExtensionFlights + plan.depth + 1);
    EXPECT_EQ(Gmw().Price(plan, Party::k0).flights, plan.depth + 1);
    // Only the side that sends a share of an output says so, just before it does.
    EXPECT_EQ(run.sides[0].released_at, run.taps[0].sent.size() - DivideRoundingUp(rows, 8));
    EXPECT_EQ(run.sides[1].released_at, std::nullopt);
  }
}

TEST(Gmw, ReleasesNothingOnceThePeerHasBeenCaughtElsewhere) {
  const Values inputs = {ColumnOf(16, false, {1}), ColumnOf(16, false, {2})};
  ProtocolRun run;
  run.sides[0].guard.has_lost_keys = true;
  EXPECT_THROW(run.Run(Gmw(), PlanOf(Comparison(16), inputs), inputs), Cheating);
  EXPECT_EQ(run.sides[0].released_at, std::nullopt);
}

// Every gate of every level reads the same zero wire twice, so only the triples make the messages differ.
TEST(Gmw, EveryOpenedBitHasAMaskOfItsOwn) {
  constexpr std::size_t kRows = 64;
  Circuit circuit{.widths = {{1, 1}, {1}}, .outputs = {4}};
  for (Wire wire = 3; wire < 403; ++wire) {
    const Wire operand = wire < 203 ? 3 : wire;
    circuit.gates.push_back({GateKind::kAnd, operand, operand});
  }
  const Values zeros = {Column(1, true, kRows), Column(1, true, kRows)};
  const Plan plan = VerbatimPlanOf(circuit, zeros);
  ProtocolRun run;
  run.Run(Gmw(), plan, zeros);
  std::array<std::vector<std::uint64_t>, 3> words;  // Each side's, and their XOR, which both learn.
  for (auto& each : words) each.resize(2 * circuit.gates.size());
  for (const std::size_t side : {0, 1}) {
    std::copy_n(run.sides.at(side).online.begin(), 8 * words[0].size(), AsMutableBytes(words.at(side)).begin());
  }
  std::ranges::transform(words[0], words[1], words[2].begin(), std::bit_xor());
  std::set<std::uint64_t> seen;
  for (const auto& each : words) {
    EXPECT_NEAR(ShareOfOnes(AsBytes(each)), 0.5, 0.015);
    seen.insert(each.begin(), each.end());
  }
  EXPECT_EQ(seen.size(), 3 * words[0].size());
}

TEST(Gmw, TheSpareBitsOfAMessageAreZero) {
  const Values ones = {ColumnOf(64, false, {~0ULL}), ColumnOf(64, false, {~0ULL})};
  const Plan plan = PlanOf(Comparison(64), ones);
  ProtocolRun run;
  run.Run(Gmw(), plan, ones);
  for (const std::size_t side : {0, 1}) {
    const Bytes sent = run.sides.at(side).online;
    ASSERT_EQ(sent.size(), 64 + 1U);
    EXPECT_LT(std::ranges::max(sent), 4);
  }
}

TEST(Gmw, AJobCutBeforeItsLastLevelReleasesNothing) {
  const Values inputs = {ColumnOf(16, false, {1234}), ColumnOf(16, false, {77})};
  ProtocolRun run;
  run.taps[0].cut_after = 128 * 16 + 15;
  EXPECT_THAT(ErrorOf([&] { run.Run(Gmw(), PlanOf(Comparison(16), inputs), inputs); }),
              testing::StartsWith("LINK_LOST"));
  for (const ProtocolRun::Side& side : run.sides) EXPECT_FALSE(side.released_at.has_value());
}

// Its wide input makes the chunks small.
TEST(Gmw, AgreesWithClearOverSeveralChunks) {
  constexpr std::uint32_t kBits = 400'000;
  Builder builder({kBits, 3});
  const Word wide = builder.Input(0);
  builder.Output(Multiply(builder, {wide.front(), wide[kBits / 2], wide.back()}, builder.Input(1)));
  const Circuit circuit = std::move(builder).Finish();
  Dice dice(2);
  const Values inputs = {RandomColumn(dice, kBits, false, 1), RandomColumn(dice, 3, true, 300)};
  const Plan plan = VerbatimPlanOf(circuit, inputs);
  ProtocolRun run;
  run.Run(Gmw(), plan, inputs);
  EXPECT_TRUE(run.sides[1].outputs == RunInClear(plan, inputs));
  const Cost cost = Gmw().Price(plan, Party::k0);
  EXPECT_EQ(cost.flights, 3 * plan.depth + 1);
  EXPECT_EQ(cost.UnpooledTraffic()[0], run.taps[0].sent.size());
}

TEST(Gmw, WorkingMemoryDoesNotFollowTheRows) {
  const Circuit circuit = Comparison(64, true);
  const auto beyond_outputs = [&](std::uint64_t rows) {
    const Plan plan = PlanOf(GraphOf(circuit, {{true, true}, {rows}}));
    return Gmw().Price(plan, Party::k0).memory - 2 * plan.computation->OutputBytes();
  };
  EXPECT_EQ(beyond_outputs(100'000), beyond_outputs(10'000'000));
  EXPECT_LE(beyond_outputs(100'000), 24 * kMiB);
}

}  // namespace
}  // namespace duet
