// What right answers cannot show: what is on the wire, and what is not.
#include "engine/backends/yao/yao.h"

#include <set>

#include "engine/backends/yao/half_gates.h"
#include "tests/support/correlations.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"
#include "tests/support/run_protocol.h"

namespace duet {
namespace {

constexpr std::size_t kSeedBytes = 16;

// In these tests party 0 garbles, so its first block is the correction of the first OT.
Block OffsetOf(const ProtocolRun& run) { return run.taps[0].BlocksAt(0, 1)[0] ^ *run.sides[0].first_pads; }

Values TwoValues() { return {ColumnOf(16, false, {1234}), ColumnOf(16, false, {77})}; }

TEST(Yao, CostsTwoBlocksPerAndInThreeFlights) {
  ProtocolRun run{.checks = OtChecks::kOff};
  run.Run(Yao(), PlanOf(Comparison(16), TwoValues()), TwoValues());
  EXPECT_EQ(run.taps[0].sent.size(), 16 * 16 + kSeedBytes + 16 * 32 + 1);
  EXPECT_EQ(run.taps[1].sent.size(), 128 * 16 + 2 + 1U);
  EXPECT_EQ(run.taps[0].traffic.flights, 3U);
}

TEST(Yao, ThePartyWithMoreInputBitsGarbles) {
  const Values inputs = {ColumnOf(8, false, {1}), ColumnOf(8, true, {1, 2})};
  const Plan plan = PlanOf(Comparison(8), inputs);
  EXPECT_EQ(GarblerOf(plan), Party::k1);
  EXPECT_EQ(Yao().Price(plan, Party::k0).demands.at(0).items, 8U);
}

TEST(Yao, APartyThatIsNotToLearnAnOutputIsSentNothingForIt) {
  const Circuit circuit = Comparison(16, true);
  const std::size_t garbler_always = 16 * 16 + kSeedBytes + 32 * std::size_t{Compile(circuit).and_gates};
  const std::size_t evaluator_always = 128 * 16 + 2;
  struct Case {
    std::vector<Audience> audiences;
    std::size_t to_evaluator;
    std::size_t to_garbler;
  };
  for (const Case& each : {Case{{Audience::kParty0}, 0, 3}, Case{{Audience::kParty1}, 3, 0},
                           Case{{Audience::kParty0, Audience::kParty1}, 2, 1}}) {
    ProtocolRun run{.checks = OtChecks::kOff};
    run.Run(Yao(), VerbatimPlanOf(circuit, TwoValues(), {}, each.audiences), TwoValues());
    EXPECT_EQ(run.taps[0].sent.size(), garbler_always + each.to_evaluator);
    EXPECT_EQ(run.taps[1].sent.size(), evaluator_always + each.to_garbler);
    // The observer hears of it just before the first such byte, and only if there is one.
    EXPECT_EQ(run.sides[0].released_at, each.to_evaluator > 0 ? std::optional(garbler_always) : std::nullopt);
    EXPECT_EQ(run.sides[1].released_at, each.to_garbler > 0 ? std::optional(evaluator_always) : std::nullopt);
  }
}

// All inputs and outputs are zero here, and no bit that the evaluator sends or holds may show it.
TEST(Yao, TheEvaluatorsChoicesAndColoursLookRandom) {
  constexpr std::size_t kBits = 4096;
  Builder builder({kBits, kBits});
  builder.Output(builder.Input(0));
  builder.Output(Add(builder, builder.Input(0), builder.Input(1)));
  const Values zeros = {Column(kBits, false, 1), Column(kBits, false, 1)};
  ProtocolRun run{.checks = OtChecks::kOff};
  run.Run(Yao(), PlanOf(std::move(builder).Finish(), zeros, {}, {Audience::kParty0}), zeros);
  ASSERT_EQ(run.taps[1].sent.size(), kBits * 16 + 3 * kBits / 8);
  for (std::size_t part = 0; part < 3; ++part) {
    EXPECT_NEAR(ShareOfOnes(Bytes(run.taps[1].sent).subspan(kBits * 16 + part * kBits / 8, kBits / 8)), 0.5, 0.06)
        << part;
  }
}

TEST(Yao, TheOffsetAndTheSeedAreFreshEvenUnderOneTaskId) {
  std::set<std::uint64_t> seen;
  for (int i = 0; i < 8; ++i) {
    ProtocolRun run{.task = {}, .checks = OtChecks::kOff};
    run.Run(Yao(), PlanOf(Comparison(16), TwoValues()), TwoValues());
    const Block offset = OffsetOf(run);
    EXPECT_EQ(BitOf(offset, 0), 1U);
    seen.insert({offset.low, offset.high, run.taps[0].BlocksAt(0, 17).back().low});
  }
  EXPECT_EQ(seen.size(), 24U);
}

TEST(Yao, TheHashKeyAndTheLabelsFollowFromTheTaskAndTheSeed) {
  const Circuit circuit{.widths = {{1, 1}, {1}}, .gates = {{GateKind::kAnd, 2, 2}}, .outputs = {4}};
  const Values inputs = {ColumnOf(1, false, {1}), ColumnOf(1, false, {0})};
  ProtocolRun run{.checks = OtChecks::kOff};
  run.Run(Yao(), VerbatimPlanOf(circuit, inputs), inputs);
  const Bytes seed = Bytes(run.taps[0].sent).subspan(16, kSeedBytes);
  const auto [hash_key, label_seed] = Hasher("duet yao").Add(run.task.digest).Add(seed).FinishAsBlocks();
  Block label{};
  Prg(label_seed).Fill({&label, 1});
  label ^= OffsetOf(run);
  const SlotGate gate{0, 0, 0};
  std::vector<Block> table(2);
  HalfGates(AesIsa::kPortable).garble({&label, 0, &gate, 1}, {hash_key, 0, table.data()}, OffsetOf(run));
  EXPECT_TRUE(run.taps[0].BlocksAt(16 + kSeedBytes, 2) == table);
}

TEST(Yao, TheEvaluatorMasksOneInputDifferentlyEachTime) {
  const Values inputs = {Column(128, false, 1), Column(128, false, 1)};
  std::array<ProtocolRun, 2> runs;
  for (ProtocolRun& run : runs) run.Run(Yao(), PlanOf(Comparison(128), inputs), inputs);
  EXPECT_FALSE(runs[0].taps[1].BlocksAt(128 * 16, 1) == runs[1].taps[1].BlocksAt(128 * 16, 1));
}

// Every gate reads one wire twice, and one of the wires has the same labels in every row of several batches. A hash
// that cancelled would show the offset, and a repeated tweak would give equal tables.
TEST(Yao, AndOfAWireWithItselfLeaksNothingAndNoTweakRepeats) {
  constexpr std::size_t kRows = 300;
  constexpr std::size_t kGates = 9;
  Circuit circuit{.widths = {{1, 1}, {1}}, .outputs = {4}};
  circuit.gates.assign(kGates, {GateKind::kAnd, kOneWire, kOneWire});
  circuit.gates[0] = circuit.gates[1] = {GateKind::kAnd, 2, 2};
  const Values inputs = {ColumnOf(1, true, std::vector<std::uint64_t>(kRows, 1)), Column(1, true, kRows)};
  ProtocolRun run;
  run.Run(Yao(), VerbatimPlanOf(circuit, inputs), inputs);
  EXPECT_TRUE(run.sides[1].outputs[0] == ColumnOf(1, true, std::vector<std::uint64_t>(kRows, 1)));

  const std::size_t before_tables = 16 * kRows + kSeedBytes;
  const std::vector<Block> tables = run.taps[0].BlocksAt(before_tables, 2 * kRows * kGates);
  const Block offset = OffsetOf(run);
  std::set<std::uint64_t> seen = {0, offset.high};
  for (std::size_t i = 0; i < tables.size(); i += 2) {
    for (const Block block : {tables[i], tables[i + 1], tables[i] ^ tables[i + 1]})
      seen.insert({block.high, (block ^ offset).high});
  }
  EXPECT_EQ(seen.size(), 2 + 3 * tables.size());
}

// The last two stages put the same labels through their first gates.
TEST(Yao, NoTweakRepeatsAcrossStages) {
  const SharedProgram program = ProgramOf(R"(
    input a.x: bool[4]; input b.y: bool[4]
    let j = a.x and b.y
    output p = j[0:3] and j[1:4] to b
    output q = j[0:2] and j[1:3] to b)");
  const Values inputs = InputsOf(*program, {{"x", "[1,1,1,0]"}, {"y", "[1,1,0,1]"}});
  const Plan plan = PlanOf(GraphOf(*program, inputs));
  ASSERT_EQ(plan.and_gates, 9U);
  ProtocolRun run;
  run.Run(Yao(), plan, inputs);
  std::set<std::uint64_t> seen;
  for (const Block block : run.taps[0].BlocksAt(16 * 4 + kSeedBytes, 2 * 9)) seen.insert(block.high);
  EXPECT_EQ(seen.size(), 2 * 9U);
}

TEST(Yao, AJobCutBeforeItsLastGateReleasesNothing) {
  const Plan plan = PlanOf(Comparison(16, true), TwoValues());
  for (const std::size_t cut : {0, 260, 1000}) {
    ProtocolRun run;
    run.taps[0].cut_after = cut;
    EXPECT_THAT(ErrorOf([&] { run.Run(Yao(), plan, TwoValues()); }), testing::StartsWith("LINK_LOST"));
    for (const ProtocolRun::Side& side : run.sides) EXPECT_FALSE(side.released_at.has_value());
  }
}

TEST(Yao, RefusesColoursBeyondAnOutputsWidth) {
  ProtocolRun run{.checks = OtChecks::kOff};
  run.taps[1].alter = [](std::size_t position, std::uint8_t& byte) { byte |= position == 128 * 16 + 2 ? 2 : 0; };
  EXPECT_THAT(ErrorOf([&] { run.Run(Yao(), PlanOf(Comparison(16), TwoValues()), TwoValues()); }),
              IsError("PEER_MISBEHAVED", "out0"));
}

TEST(Yao, WorkingMemoryDoesNotFollowTheRows) {
  const Circuit circuit = Comparison(64, true);
  const auto beyond_outputs = [&](std::uint64_t rows) {
    const Plan plan = PlanOf(GraphOf(circuit, {{true, true}, {rows}}));
    return Yao().Price(plan, Party::k0).memory - 2 * plan.computation->OutputBytes();
  };
  EXPECT_EQ(beyond_outputs(1000), beyond_outputs(10'000'000));
}

}  // namespace
}  // namespace duet
