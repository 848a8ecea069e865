// What a plan costs, and what it leaves out.
#include "engine/runtime/plan.h"

#include <set>

#include "engine/planner/flatten.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"

namespace duet {
namespace {

Plan PlanAt(const std::string& body, const std::vector<std::optional<std::uint64_t>>& lengths = {}) {
  return PlanOf(OutlineAt(*ProgramOf(body), lengths));
}

TEST(Plan, WorkOnOnePartysInputsCostsNoGates) {
  const std::string inputs = "input a.x: u32[n]; input b.y: u32\n";
  const Plan plan = PlanAt(inputs + "output r = max(a.x * a.x / 7) < b.y * b.y to a", {1000});
  EXPECT_EQ(plan.and_gates, 32U);
  EXPECT_EQ(plan.fed_bits, (std::array<std::uint64_t, 3>{0, 32, 32}));
  EXPECT_EQ(PlanAt(inputs + "output r = a.x * 3 to b", {1000}).and_gates, 0U);
}

TEST(Plan, WorkOnSingleValuesIsDoneOnceAndTheyEnterOnce) {
  const std::string program = "input a.x: u16; input b.y: u16; input b.z: u16[n]; output r = (a.x + b.y) & b.z to a";
  const Plan plan = PlanAt(program, {1000});
  EXPECT_EQ(plan.and_gates, 15 + 16 * 1000U);
  EXPECT_EQ(plan.FedBits(Owner::kParty0), 16U);
}

TEST(Plan, WhatNoOutputNeedsCostsNothing) {
  EXPECT_EQ(PlanAt("input a.x: u64; input b.y: u64; let p = a.x * b.y; output r = (a.x + b.y) as u8 to a").and_gates,
            7U);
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
  const SharedProgram program = ProgramOf("input a.x: i32[n]; input b.y: i32[n]; output r = abs(a.x - b.y) > 5 to a");
  CircuitCache circuits;
  const Plan small = MakePlan(OutlineAt(*program, {1000}), Family::kSize, circuits);
  const Plan large = MakePlan(OutlineAt(*program, {10'000'000}), Family::kSize, circuits);
  EXPECT_EQ(small.circuits, large.circuits);
  EXPECT_EQ(large.stages.size(), 1U);
  EXPECT_EQ(large.computation->graph.nodes().size(), small.computation->graph.nodes().size());
  EXPECT_EQ(large.and_gates, 10'000 * small.and_gates);

  const auto held = [](std::uint64_t rows) {
    const Plan plan = PlanAt("input a.x: u20[n]; input b.y: u20[n]; output r = min(a.x + b.y) to a", {rows});
    return FootprintOf(plan, {[](const Part&) { return std::uint64_t{128}; }, true}).joint;
  };
  EXPECT_EQ(held(1 << 24) - held(1 << 14), 10 * 2 * 128 * 20U);  // Two batches for each further level of the tree.
}

TEST(Plan, TheRoundsOfALoopShareTheirCircuit) {
  const Plan plan = PlanAt(
      "input a.k: u128; input b.x: u128; var s = b.x; for i in 0..400 { s = aes128(s, b.x ^ a.k) }; output s to a");
  EXPECT_GT(plan.and_gates, 399 * 6400U);
  EXPECT_LE(std::set(plan.circuits.begin(), plan.circuits.end()).size(), 4U);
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
    return ErrorOf([&] { OutlineOf(Comparison(64, true), {{false, true}, {rows}}); });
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
    const Plan plan = MakePlan(OutlineOf(*program, inputs), Family::kSize, circuits);
    EXPECT_EQ(TextOf(*RunInClear(plan, inputs)[0]), "[15,21]");
    hashes.insert(plan.hash);
  }
  EXPECT_EQ(shelf.writes, 1);
  EXPECT_EQ(hashes.size(), 1U);
}

// If this fails, raise kCompilerVersion as well as the hash: a stored kernel would otherwise differ from the peer's.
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
  const Outline outline = OutlineAt(*program, {70});
  for (const Family family : {Family::kSize, Family::kDepth}) both.Add(PlanOf(outline, family).hash);
  both.Add(BoundPlanOf(outline).hash);
  EXPECT_EQ(fmt::format("{} {}", kCompilerVersion, ToHex(both.Finish()).substr(0, 16)), "2 588598def06a70f0");
}

TEST(Flatten, PutsRowsSideBySideAndBuildsPublicInputsIn) {
  const SharedProgram program = ProgramOf(
      "input a.x: u8[n]; input public.k: u8; input b.y: u8; output s = a.x - b.y * public.k to a; output m = argmax(s) "
      "to b");
  const Values inputs = InputsOf(*program, {{"x", "[9,200,20]"}, {"k", "3"}, {"y", "2"}});
  for (const Family family : {Family::kSize, Family::kDepth}) {
    const Circuit circuit = Flatten(*OutlineOf(*program, inputs).computation, inputs, family);
    const Values expected = {ColumnOf(24, false, {0x0ec203}), ColumnOf(32, false, {1})};
    EXPECT_TRUE(EvaluateWireByWire(circuit, {ColumnOf(24, false, {0x14c809}), ColumnOf(8, false, {2})}) == expected);
  }
}

}  // namespace
}  // namespace duet
