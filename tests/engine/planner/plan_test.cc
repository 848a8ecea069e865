// What a plan costs, and what it leaves out.
#include "engine/runtime/plan.h"

#include <set>

#include "engine/planner/flatten.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"

namespace duet {
namespace {

Plan PlanAt(const std::string& body, const std::vector<std::optional<std::uint64_t>>& lengths = {}) {
  return PlanOf(GraphAt(*ProgramOf(body), lengths));
}

std::set<SharedCircuit> CircuitsOf(const Plan& plan) {
  std::set<SharedCircuit> circuits;
  for (const PlannedOperator& planned : plan.operators) {
    for (const CircuitUse& use : planned.op->circuits()) circuits.insert(use.circuit);
  }
  return circuits;
}

std::string NamesOf(const Plan& plan) {
  std::vector<std::string_view> names;
  names.reserve(plan.operators.size());
  for (const PlannedOperator& planned : plan.operators) names.push_back(planned.op->description().name);
  return fmt::to_string(fmt::join(names, " "));
}

TEST(Plan, APartysOwnArithmeticRunsOnWordsAndEntersOnceWithoutItsKnownBits) {
  const std::string inputs = "input a.x: u32[n]; input b.y: u32[n]\n";
  const Plan twice = PlanAt(inputs + "output r = wrap((a.x * a.x + b.y) ^ (a.x * a.x - b.y)) to a", {100});
  EXPECT_EQ(NamesOf(twice), "local map open");
  EXPECT_EQ(twice.FedBits(Owner::kParty0), 3200U);
  for (const auto& [value, bits] : std::map<std::string, std::uint64_t>{{"a.x % 16", 4},
                                                                        {"a.x / 1000", 23},
                                                                        {"(a.x * a.x) << 30", 2},
                                                                        {"(a.x * a.x) ^ a.x", 32},
                                                                        {"(a.x * a.x) as i8 as u32", 8},
                                                                        {"select(a.x > 5, 12, 0 as u32)", 1}})
    EXPECT_EQ(PlanAt(inputs + fmt::format("output r = wrap(({}) + b.y) to a", value), {100}).FedBits(Owner::kParty0),
              100 * bits)
        << value;
}

TEST(Plan, APartysOwnArithmeticIsStreamedSoMemoryDoesNotFollowTheRows) {
  const SharedProgram program = ProgramOf(R"(
    input a.x: u16[n]; input b.y: u16[n]
    let wide = a.x as u64 * a.x as u64 - max(a.x) as u64
    let top = max(wide ^ b.y as u64)
    output r = sum((wide + top) ^ (b.y / 3) as u64) to a; output ends = wide[0] + reverse(a.x + 1)[0] as u64 to a)");
  const SharedProgram streamed =
      ProgramOf("input a.x: u16[n]; input b.y: u16[n]; output r = max((a.x as u64 * a.x as u64) ^ b.y as u64) to a");
  const auto held = [&](std::uint64_t rows) {
    return FootprintOf(PlanOf(GraphAt(*streamed, {rows})), kSlicedBatching).clear;
  };
  EXPECT_EQ(held(100'000'000), held(1'000'000));

  Dice dice(3);
  Values inputs;
  for (int side = 0; side < 2; ++side)
    inputs.emplace_back(RandomColumn(dice, 16, true, 10 * kWindowRows + 77).As(Unsigned(16), {}, true));
  for (const SharedProgram& each : {program, streamed}) {
    const Computation computation = GraphOf(*each, inputs);
    EXPECT_TRUE(RunInClear(PlanOf(computation), inputs) == Evaluate(computation, inputs));
  }
}

TEST(Plan, ACircuitMayReadOnlyTheLowestBitOfAByte) {
  EXPECT_EQ(Evaluated("input a.x: u8[n]; input b.y: bool[n]; output r = bit(a.x, 0) ^ b.y to a",
                      {{"x", "[2,255,4]"}, {"y", "[false,false,true]"}}),
            "[false,true,true]");
}

TEST(Plan, WhatStreamedValuesComeFromCountsAgainstTheLimit) {
  const auto error = [](int rounds) {
    return ErrorOf([&] {
      PlanAt(fmt::format(R"(
        input a.x: u64[n]; input b.y: bool[n]
        var s = b.y[0]; var all = b.y
        for i in 0..{} {{ let u = cumsum(a.x + i) / 5; s = any((u > 7) & (b.y ^ s)); all = all ^ (u as u1 == b.y as u1) }}
        output r = any(all & s) to a)",
                         rounds),
             {1 << 24});
    });
  };
  EXPECT_EQ(error(3), "no error");
  EXPECT_THAT(error(200), IsError("BAD_INPUT", "split it"));
}

TEST(Plan, SmallProgramsCannotTakeAllMemoryOrTimeToPlan) {
  EXPECT_THAT(ErrorOf([] {
                PlanAt(
                    "input a.x: u8; let k = 0 as u65536; var r = a.x; if lookup(k, fill(1000000, k)) { r = r + 1 }; "
                    "output r to a");
              }),
              IsError("BAD_INPUT", "limit"));
  EXPECT_THAT(ErrorOf([] {
                PlanAt(
                    "input a.x: u8[1048575]; input b.y: u8[1]; var t = 0 as u32; for i in 0..1000 { t = t + "
                    "edit_distance(a.x, b.y) }; output t to a",
                    {1048575, 1});
              }),
              IsError("BAD_INPUT", "steps to plan"));
}

TEST(Plan, AColumnThatNothingReadsIsNotSorted) {
  const std::string inputs = "input a.x: u8[n]; input b.y: u8[n]; let k = a.x ^ b.y\n";
  EXPECT_EQ(PlanAt(inputs + "let s, v, w = sort(k, k + 1, k * k); output v to a", {64}).and_gates,
            PlanAt(inputs + "let s, v = sort(k, k + 1); output v to a", {64}).and_gates);
}

TEST(Plan, WorkOnOnePartysInputsCostsNoGates) {
  const std::string inputs = "input a.x: u32[n]; input b.y: u32\n";
  const Plan plan = PlanAt(inputs + "output r = wrap(max(a.x * a.x / 7) < b.y * b.y) to a", {1000});
  EXPECT_EQ(plan.and_gates, 32U);
  EXPECT_EQ(plan.fed_bits, (std::array<std::uint64_t, 3>{0, 30, 32}));
  EXPECT_EQ(PlanAt(inputs + "output r = a.x * 3 to b", {1000}).and_gates, 0U);
}

TEST(Plan, WorkOnSingleValuesIsDoneOnceAndTheyEnterOnce) {
  const std::string program =
      "input a.x: u16; input b.y: u16; input b.z: u16[n]; output r = wrap(a.x + b.y) & b.z to a";
  const Plan plan = PlanAt(program, {1000});
  EXPECT_EQ(plan.and_gates, 15 + 16 * 1000U);
  EXPECT_EQ(plan.FedBits(Owner::kParty0), 16U);
}

TEST(Plan, WhatNoOutputNeedsCostsNothing) {
  EXPECT_EQ(
      PlanAt("input a.x: u64; input b.y: u64; let p = a.x * b.y; output r = wrap(a.x + b.y) as u8 to a").and_gates, 7U);
}

TEST(Plan, ASumOfBitsGrowsOnlyAsWideAsItMust) {
  EXPECT_LT(PlanAt("input a.x: bool[n]; input b.y: bool[n]; output r = count(a.x ^ b.y) to a", {100'000}).and_gates,
            201'000U);
}

TEST(Plan, AWidenedSumCostsNothingForItsSigns) {
  const std::string program = "input a.x: i32[n]; input b.y: i32[n]; output r = sum((a.x ^ b.y) as i256) to a";
  EXPECT_LT(PlanAt(program, {1000}).and_gates, 34'000U);
  EXPECT_EQ(Evaluated(program, {{"x", "[-2147483648,-2147483648,5]"}, {"y", "[0,0,1]"}}), "-4294967292");
}

TEST(Plan, TheSameCircuitsServeAnyLengthAndMemoryDoesNotFollowIt) {
  const SharedProgram program =
      ProgramOf("input a.x: i32[n]; input b.y: i32[n]; output r = wrap(abs(a.x - b.y)) > 5 to a");
  CircuitCache circuits;
  const Plan small = Planner(GraphAt(*program, {1000}), circuits).PlanFor({PlanTarget::Kind::kBits});
  const Plan large = Planner(GraphAt(*program, {10'000'000}), circuits).PlanFor({PlanTarget::Kind::kBits});
  EXPECT_EQ(CircuitsOf(small), CircuitsOf(large));
  EXPECT_EQ(NamesOf(large), "map open");
  EXPECT_EQ(large.computation->graph.nodes().size(), small.computation->graph.nodes().size());
  EXPECT_EQ(large.and_gates, 10'000 * small.and_gates);

  const auto held = [](std::uint64_t rows) {
    const Plan plan = PlanAt("input a.x: u20[n]; input b.y: u20[n]; output r = min(wrap(a.x + b.y)) to a", {rows});
    return FootprintOf(plan, {[](const WiredCircuit&) { return std::uint64_t{128}; }, true}).joint;
  };
  EXPECT_EQ(held(1 << 24) - held(1 << 14), 10 * 2 * 128 * 20U);  // Two batches for each further level of the tree.
}

TEST(Plan, TheRoundsOfALoopShareTheirCircuit) {
  const Plan plan = PlanAt(
      "input a.k: u128; input b.x: u128; var s = b.x; for i in 0..400 { s = aes128(s, b.x ^ a.k) }; output s to a");
  EXPECT_GT(plan.and_gates, 399 * 6400U);
  EXPECT_LE(CircuitsOf(plan).size(), 4U);
}

TEST(Plan, ItsHashCoversLengthsConstantsAndWhoLearns) {
  const auto hash = [](std::string_view output, std::uint64_t rows) {
    return PlanAt(fmt::format("input a.x: u8[n]; input b.y: u8[n]; output r = {}", output), {rows}).hash;
  };
  EXPECT_EQ(hash("a.x+b.y+1 to a", 5), hash("a.x + b.y + 1 to a", 5));
  const std::set hashes = {hash("a.x + b.y + 1 to a", 5),          hash("a.x + b.y + 1 to a", 6),
                           hash("a.x + b.y + 2 to a", 5),          hash("a.x + b.y + 1 to b", 5),
                           hash("a.x + reverse(b.y) + 1 to a", 5), hash("concat(a.x, [1]) to a", 5),
                           hash("concat(a.x, [2]) to a", 5)};
  EXPECT_EQ(hashes.size(), 7U);
}

TEST(Plan, RefusesLengthsThatPassALimit) {
  const auto plan = [&](std::uint64_t rows) {
    return ErrorOf([&] { GraphOf(Comparison(64, true), {{false, true}, {rows}}); });
  };
  EXPECT_EQ(plan(50'000'000), "no error");
  EXPECT_THAT(plan(60'000'000), IsError("BAD_INPUT", "split the job"));
  EXPECT_THAT(plan(~0ULL), IsError("BAD_INPUT", "rows are more than the limit"));
}

class Shelf final : public CircuitStore {
 public:
  std::optional<std::vector<std::uint8_t>> Read(const std::string& key) override {
    return files.contains(key) ? std::optional(files[key]) : std::nullopt;
  }
  void Write(const std::string& key, Bytes encoded) override {
    files[key].assign(encoded.begin(), encoded.end());
    ++writes;
  }

  std::map<std::string, std::vector<std::uint8_t>> files;
  int writes = 0;
};

TEST(CircuitCache, AStoredCircuitIsNotCompiledAgainAndRunsAlike) {
  const SharedProgram program = ProgramOf("input a.x: u64; input b.y: u64[n]; output r = a.x * b.y to a");
  const Values inputs = InputsOf(*program, {{"x", "3"}, {"y", "[5,7]"}});
  Shelf shelf;
  std::set<Digest> hashes;
  for (int start = 0; start < 2; ++start) {
    CircuitCache circuits(&shelf);
    const Plan plan = Planner(GraphOf(*program, inputs), circuits).PlanFor({PlanTarget::Kind::kBits});
    EXPECT_EQ(TextOf(*RunInClear(plan, inputs)[0]), "[15,21]");
    hashes.insert(plan.hash);
  }
  EXPECT_EQ(shelf.writes, 1);
  EXPECT_EQ(hashes.size(), 1U);
}

// If this fails, raise kCompilerVersion as well as the hash: a stored circuit would otherwise differ from the peer's.
TEST(CircuitCache, TheCompilersVersionNamesItsCircuits) {
  const SharedProgram program = ProgramOf(R"(
    input a.x: i128[n]; input b.y: i128[n]; input a.k: u128
    let x = a.x as i40; let y = b.y as i40
    output p = a.x * b.y + (x / y + x % 7 - abs(y) * 11) as i128 to a
    output q = argmin(x << y as u8) + popcount(highest_bit(x >> y as u3)) + edit_distance(x, y) to b
    output r = aes128(a.k, b.y as u128) == present80(a.k as u80, b.y as u64) as u128 to a
    let f = x as f32; let g = y as f32
    let found, ratio = lookup(x, y, sqrt(f * g - f) / -g)
    output s = sort(concat(shuffle(ratio), f))[max(ratio as f64) as u4] <= g to b)");
  Hasher both("");
  const Computation computation = GraphAt(*program, {70});
  for (const Family family : {Family::kSize, Family::kDepth}) both.Add(PlanOf(computation, family).hash);
  both.Add(BoundPlanOf(computation).hash);
  EXPECT_EQ(fmt::format("{} {}", kCompilerVersion, ToHex(both.Finish()).substr(0, 16)), "5 fb4540dec06fc7da");
}

TEST(Flatten, PutsRowsSideBySideAndBuildsPublicInputsIn) {
  const SharedProgram program = ProgramOf(
      "input a.x: u8[n]; input public.k: u8; input b.y: u8; output s = wrap(a.x - b.y * public.k) to a; output m = "
      "argmax(s) "
      "to b");
  const Values inputs = InputsOf(*program, {{"x", "[9,200,20]"}, {"k", "3"}, {"y", "2"}});
  for (const Family family : {Family::kSize, Family::kDepth}) {
    const Circuit circuit = Flatten(GraphOf(*program, inputs), inputs, family);
    const Values expected = {ColumnOf(24, false, {0x0ec203}), ColumnOf(32, false, {1})};
    EXPECT_TRUE(EvaluateWireByWire(circuit, {ColumnOf(24, false, {0x14c809}), ColumnOf(8, false, {2})}) == expected);
  }
}

}  // namespace
}  // namespace duet
