// What operations on tables cost, and that a party's own columns, unread results and repeated work cost nothing.
#include "engine/runtime/plan_printer.h"
#include "tests/support/table_jobs.h"

namespace duet {
namespace {

constexpr std::uint64_t kMillion = 1'000'000;

std::int64_t OperatorsNamed(std::string_view name, const Plan& plan) {
  return std::ranges::count(plan.operators, name,
                            [](const PlannedOperator& each) { return each.op->description().name; });
}

std::int64_t NodesOfOp(Op op, const Computation& computation) {
  return std::ranges::count(computation.graph.nodes(), op, &GraphNode::op);
}

// Totals of the runs that party 0 knows, of which some are kept.
Computation FewTotalsOfRuns(std::uint64_t rows, std::uint32_t width, std::uint64_t wanted) {
  TableJob job;
  const NodeId starts = job.Declared(Owner::kParty0, kBool, rows);
  const NodeId amounts = job.Declared(Owner::kJoint, Signed(width), rows);
  const NodeId found = job.Declared(Owner::kJoint, kBool, rows);
  const NodeId names = job.Declared(Owner::kParty0, Unsigned(20), rows);
  const std::vector<NodeId> scanned =
      job.graph().ScanRuns(starts, {{amounts, Combination::kSum}, {found, Combination::kGreatest}});
  return job.With(job.graph().Compact(scanned[1], {scanned[0], names}, wanted));
}

TEST(TableCosts, FewTotalsOfAMillionRows) {
  EXPECT_LT(CostUnderGmw(FewTotalsOfRuns(kMillion, 62, 1000)).unpooled_bytes(), 240 * kMillion);
  EXPECT_LT(CostUnderGmw(FewTotalsOfRuns(kMillion, 62, 100'000)).unpooled_bytes(), 330 * kMillion);
  EXPECT_LT(CostUnderGmw(FewTotalsOfRuns(3 * kMillion / 2, 145, 100'000)).memory, 400 * kMiB);
}

TEST(TableCosts, AScanOnSharesHasSmallAddersForLargeLayersAndShallowOnesForSmall) {
  constexpr std::size_t kRows = (1 << 17) + 3;
  Dice dice(5);
  TableJob job;
  Numbers flags(kRows);
  for (mpz_class& flag : flags) flag = Roll(dice, 3000) == 0 ? 1 : 0;
  const NodeId starts = job.Given(Owner::kParty0, kBool, flags);
  const NodeId amounts = job.Given(Owner::kParty1, Signed(40), DrawnNumbers(dice, Signed(40), kRows, 40));
  const NodeId wide = job.graph().Cast(amounts, Signed(64));
  const Computation scan = job.With(job.graph().ScanRuns(starts, {{wide, Combination::kSum}}));
  const Backend& gmw = BackendNamed("gmw");
  const Cost small = gmw.Price(PlanAs({PlanTarget::Kind::kBits, Family::kSize}, scan), Party::k0);
  for (const auto& [family, percent_of_gates, percent_of_flights] :
       {std::tuple(Family::kSize, 103, 62), {Family::kDepth, 150, 33}}) {
    const Plan plan = PlanAs({PlanTarget::Kind::kBits, family, PlanTarget::Tables::kByMessages}, scan);
    EXPECT_LT(plan.and_gates, small.and_gates * percent_of_gates / 100);
    EXPECT_LT(gmw.Price(plan, Party::k0).flights, small.flights * percent_of_flights / 100);
    EXPECT_TRUE(OutputsOfRun("gmw", plan, job.inputs()) == Evaluate(scan, job.inputs()));
  }
}

TEST(TableCosts, OwnAndJointColumnsShareOneCheckedOrder) {
  TableJob job;
  const NodeId keys = job.Declared(Owner::kParty0, Unsigned(100), 1000);
  const NodeId own = job.Declared(Owner::kParty0, Unsigned(8), 1000);
  const NodeId joint = job.Declared(Owner::kJoint, Unsigned(8), 1000);
  const std::vector<NodeId> sorted = job.graph().Reorder(Op::kSort, {keys, own, joint});
  const std::vector<NodeId> totals =
      job.graph().CombineByKey(keys, {{own, Combination::kSum}, {joint, Combination::kSum}});
  for (const std::span results : {std::span(sorted).subspan(1), std::span(totals)}) {
    const Plan both = BoundPlanOf(job.With({results[0], results[1]}));
    EXPECT_LT(both.and_gates, BoundPlanOf(job.With({results[1]})).and_gates * 5 / 4);
    // The swaps enter the circuits once, so the order that is checked is the one that every column takes.
    const Graph& graph = both.computation->graph;
    const auto reads_route = [&](const GraphNode& node) {
      return !node.operands.empty() && graph[node.operands.back()].op == Op::kRoute;
    };
    EXPECT_EQ(std::ranges::count_if(graph.nodes(), reads_route), 1);
  }
}

TEST(TableCosts, ASortAndALookupShareTheCheckedOrderOfTheirKeys) {
  TableJob job;
  Graph& graph = job.graph();
  const NodeId keys = job.Declared(Owner::kParty0, kText, 1000);
  const NodeId table = job.Declared(Owner::kParty1, kText, 1000);
  std::vector<NodeId> results = graph.Lookup({keys}, {table}, {});
  const std::uint64_t gates = BoundPlanOf(job.With(results)).and_gates;
  for (const NodeId side : {keys, table})
    results.push_back(graph.Row(RunStartsOf(graph, graph.Reorder(Op::kSort, {graph.Pack({side})})[0]), 1));
  EXPECT_LT(BoundPlanOf(job.With(results)).and_gates, gates * 11 / 10);
}

TEST(TableCosts, ACountIsShortOnTheLowLevels) {
  constexpr std::uint64_t kRows = 1 << 16;
  TableJob job;
  const NodeId starts = job.Declared(Owner::kParty0, kBool, kRows);
  const NodeId ones = job.graph().Cast(job.Declared(Owner::kJoint, kBool, kRows), Signed(64));
  const NodeId counts = job.graph().ScanRuns(starts, {{ones, Combination::kSum}})[0];
  EXPECT_EQ(job.graph()[counts].bits, 17);
  // Two passes of a select and an adder would take 66 gates a row.
  EXPECT_LT(PlanOf(job.With({counts})).and_gates, 45 * kRows);
}

TEST(TableCosts, CompactionTakesHalfASwapForEachBitOfItsRows) {
  constexpr std::uint64_t kRows = 1 << 16;
  constexpr std::uint64_t kSwaps = (6 / 2 + 1) * kRows;
  for (const Owner owner : {Owner::kJoint, Owner::kParty0}) {
    TableJob job;
    const NodeId keeps = job.Declared(owner, kBool, kRows);
    const NodeId column = job.Declared(Owner::kJoint, Unsigned(100), kRows);
    const Computation computation = job.With({job.graph().Compact(keeps, {column}, 64)[1]});
    EXPECT_LE(PlanOf(computation).and_gates, kSwaps * (owner == Owner::kJoint ? 101 : 100) + 64 * 100);
    // A party that knows the swaps takes one OT for each, and only its partner sends the rows' bits.
    EXPECT_LT(CostUnderGmw(computation).pooled_bytes(), kSwaps * (owner == Owner::kJoint ? 26 : 13));
  }
}

TEST(TableCosts, APartysOwnRowsTakeNoGatesAndOneGrouping) {
  TableJob job;
  Graph& graph = job.graph();
  const NodeId keys = job.Declared(Owner::kParty1, Unsigned(150), 5000);
  const NodeId flags = job.Declared(Owner::kParty1, kBool, 5000);
  const NodeId values = job.Declared(Owner::kParty1, Signed(150), 5000);
  const std::vector<CombinedColumn> columns = {{values, Combination::kSum}, {values, Combination::kLeast}};
  std::vector<NodeId> results;
  for (const auto& more : {graph.CombineByKey(keys, columns), graph.ScanRuns(flags, columns),
                           graph.Compact(flags, {values}, 9), graph.Repeat(keys, {values}, 9)})
    results.insert(results.end(), more.begin(), more.end());
  const Plan plan = PlanOf(job.With(results));
  EXPECT_EQ(plan.and_gates, 0);
  EXPECT_EQ(OperatorsNamed("groups", plan), 1);
  EXPECT_GT(BoundPlanOf(job.With({results[2]})).and_gates, 5000 * 150);
}

TEST(TableCosts, OwnColumnsStayOwnBesideJointOnes) {
  TableJob job;
  Graph& graph = job.graph();
  const NodeId keys = job.Given(Owner::kParty0, Unsigned(8), {5, 3, 5, 1});
  const NodeId own = graph.Cast(job.Given(Owner::kParty0, Unsigned(4), {1, 2, 3, 4}), Signed(64));
  const NodeId other = job.Given(Owner::kParty1, Unsigned(8), {10, 20, 30, 40});
  const std::vector<NodeId> sorted = graph.Reorder(Op::kSort, {keys, other, own});
  const std::vector<NodeId> found = graph.Lookup({graph.Reverse(keys)}, {keys}, {other, own});
  for (const auto& results : {sorted, found}) {
    EXPECT_EQ(graph[results[0]].owner, Owner::kParty0);
    EXPECT_EQ(graph[results[1]].owner, Owner::kJoint);
    EXPECT_EQ(graph[results[2]].owner, Owner::kParty0);
    EXPECT_EQ(graph[results[2]].bits, 4);
  }
  const NodeId squares = graph.Apply(Op::kMultiply, {sorted[2], sorted[2]});
  const Plan plan = PlanOf(job.With({sorted[1], squares}));
  EXPECT_EQ(plan.and_gates, PlanOf(job.With({sorted[1]})).and_gates);
  EXPECT_EQ(OperatorsNamed("order", plan), 1);
  const std::vector<Numbers> expected = {{40, 20, 10, 30}, {16, 4, 1, 9}, {40, 10, 20, 10}, {4, 1, 2, 1}};
  const Computation all = job.With({sorted[1], squares, found[1], found[2]});
  EXPECT_TRUE(NumbersOfOutputs(OutputsOfRun("gmw", PlanByMessages("gmw", all), job.inputs())) == expected);
}

TEST(MergeEqualNodes, DropsTheColumnsThatNothingReads) {
  const auto cost = [](bool has_more) {
    TableJob job;
    Graph& graph = job.graph();
    const NodeId keys = job.Declared(Owner::kParty0, Unsigned(40), 3000);
    const NodeId table = job.Declared(Owner::kParty1, Unsigned(40), 3000);
    std::vector columns = {job.Declared(Owner::kParty1, Unsigned(9), 3000)};
    if (has_more) columns.insert(columns.begin(), job.Declared(Owner::kParty1, Unsigned(90), 3000));
    columns = graph.Lookup({keys}, {table}, columns);
    columns[0] = keys;
    return CostUnderGmw(job.With({graph.Reorder(Op::kSort, columns).back()})).unpooled_bytes();
  };
  EXPECT_EQ(cost(true), cost(false));
}

TEST(MergeEqualNodes, SharesAJoinAndAllThatFollowsFromIt) {
  TableJob job;
  Graph& graph = job.graph();
  const NodeId keys = job.Given(Owner::kParty0, Unsigned(8), {7, 2, 9});
  const NodeId table = job.Given(Owner::kParty1, Unsigned(8), {9, 7});
  const NodeId values = job.Given(Owner::kParty1, Unsigned(8), {3, 4});
  std::vector<NodeId> outputs;
  for (const int shift : {1, 2}) {
    const NodeId shifted = graph.Apply(Op::kAdd, {values, graph.Constant(Unsigned(8), shift)});
    const std::vector<NodeId> found = graph.Lookup({graph.Reverse(keys)}, {table}, {shifted, values});
    outputs.push_back(found[1]);
    outputs.push_back(graph.Scan(Op::kCumulativeSum, graph.Apply(Op::kMultiply, {found[2], found[2]})));
  }
  const Computation merged = job.With(outputs);
  for (const Op op : {Op::kLookup, Op::kMultiply, Op::kCumulativeSum}) EXPECT_EQ(NodesOfOp(op, merged), 1);
  EXPECT_EQ(std::ranges::find(merged.graph.nodes(), Op::kLookup, &GraphNode::op)->results.size(), 4);
  EXPECT_NE(merged.outputs[1], merged.outputs[3]);
  const std::vector<Numbers> expected = {{4, 0, 5}, {9, 9, 25}, {5, 0, 6}, {9, 9, 25}};
  EXPECT_TRUE(NumbersOfOutputs(RunInClear(PlanOf(merged), job.inputs())) == expected);
}

TEST(MergeEqualNodes, KeepsApartWhatMustBe) {
  TableJob job;
  Graph& graph = job.graph();
  const NodeId first = job.Given(Owner::kJoint, Unsigned(8), {2, 3, 1});
  const NodeId second = job.Given(Owner::kJoint, Unsigned(8), {9, 8, 7});
  const auto sorted = [&](NodeId keys, NodeId column) { return graph.Reorder(Op::kSort, {keys, column})[1]; };
  // Either pair of sorts could become one, but not both.
  const NodeId one_way = sorted(second, sorted(first, second));
  const Computation crossed = job.With({one_way, sorted(first, sorted(second, first))});
  EXPECT_EQ(NodesOfOp(Op::kSort, crossed), 3);
  EXPECT_TRUE(NumbersOfOutputs(Evaluate(crossed, job.inputs())) == (std::vector<Numbers>{{8, 9, 7}, {2, 1, 3}}));

  const NodeId shuffled = graph.Reorder(Op::kShuffle, {first})[0];
  EXPECT_EQ(NodesOfOp(Op::kShuffle, job.With({shuffled, graph.Reorder(Op::kShuffle, {first})[0]})), 2);

  // Each scan works in place, on a copy of its own.
  const NodeId flags = job.Given(Owner::kJoint, kBool, {1, 1, 0});
  const NodeId parities = graph.Scan(Op::kCumulativeXor, flags);
  const Computation scans =
      job.With({parities, graph.Scan(Op::kCumulativeAny, flags), graph.Copy(flags, Owner::kJoint)});
  EXPECT_TRUE(NumbersOfOutputs(RunInClear(PlanOf(scans), job.inputs())) ==
              (std::vector<Numbers>{{1, 0, 0}, {1, 1, 1}, {1, 1, 0}}));
}

}  // namespace
}  // namespace duet
