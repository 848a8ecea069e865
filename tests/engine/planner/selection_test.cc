// A few rows of a sort, found without the merge; and a party's own rows, moved without a permuter.
#include "engine/planner/selection.h"

#include <numeric>

#include "tests/support/by_messages.h"
#include "tests/support/property.h"

namespace duet {
namespace {

// On plain numbers, where a set bit of `is_second` gives the number of that place to the second table.
std::vector<int> RowsFound(unsigned is_second, int rows, RowRange wanted) {
  std::array<std::vector<int>, 2> tables;
  for (int row = 0; row < rows; ++row) tables.at(is_second >> row & 1).push_back(row);
  const HalvingSearch search({tables[0].size(), tables[1].size()}, wanted);
  std::array<std::span<const int>, 2> left;
  for (const std::size_t side : {0, 1})
    left.at(side) =
        std::span(tables.at(side)).subspan(search.candidates.at(side).first, search.candidates.at(side).count);
  for (const auto& [probes, dropped] : search.steps) {
    if (probes[0] >= left[0].size() || probes[1] >= left[1].size()) return {};
    const std::size_t lesser = left[1][probes[1]] < left[0][probes[0]] ? 1 : 0;
    for (const std::size_t side : {0, 1})
      left.at(side) = left.at(side).subspan(side == lesser ? dropped : 0, left.at(side).size() - dropped);
  }
  std::vector<int> merged;
  std::ranges::merge(left[0], left[1], std::back_inserter(merged));
  const std::span found = std::span(merged).subspan(search.among_left.first, wanted.count);
  return {found.begin(), found.end()};
}

TEST(Selection, ASearchFindsEveryRangeOfEveryMergeOfAFewRows) {
  for (int rows = 2; rows <= 11; ++rows) {
    for (unsigned is_second = 1; is_second + 1 < 1U << rows; ++is_second) {
      for (int first = 0; first < rows; ++first) {
        std::vector<int> expected;
        while (first + std::ssize(expected) < rows && expected.size() < 4) {
          expected.push_back(first + static_cast<int>(expected.size()));
          ASSERT_EQ(RowsFound(is_second, rows, {static_cast<std::uint64_t>(first), expected.size()}), expected)
              << is_second;
        }
      }
    }
  }
}

std::string DrawnList(Dice& dice, std::size_t rows, const std::vector<std::string>& values) {
  std::vector<std::string> list(rows);
  for (std::string& value : list)
    value = values.empty() ? std::to_string(Roll(dice, 2000)) : values[Roll(dice, values.size())];
  return fmt::format("[{}]", fmt::join(list, ","));
}

// Whether the plan merges all of its two inputs' rows.
bool MergesAll(const Plan& plan, std::uint64_t rows) {
  return std::ranges::any_of(plan.computation->graph.nodes(),
                             [&](const GraphNode& node) { return node.op == Op::kCompareRows && node.rows == rows; });
}

// The interpreter sorts the whole array, plainly.
TEST(Selection, SomeRowsOfASortAreThoseOfTheWholeStableSort) {
  int searched = 0;
  ForManySeeds(
      [&](Dice& dice) {
        const auto length = [&] { return Roll(dice, 4) == 0 ? Roll(dice, 3) : Roll(dice, 150); };
        const std::uint64_t n = length();
        const std::uint64_t m = std::max<std::uint64_t>(length(), n == 0 ? 1 : 0);
        const std::array<std::pair<std::string, std::vector<std::string>>, 4> kinds = {
            {{"i12", {"-3", "0", "5"}}, {"u12", {}}, {"u200", {}}, {"f32", {"nan", "-0.0", "0.0", "-1", "inf"}}}};
        const auto& [type, values] = kinds.at(Roll(dice, kinds.size()));
        const std::uint64_t first =
            std::array{std::uint64_t{0}, n + m - 1, (n + m) / 2, std::uint64_t{Roll(dice, n + m)}}.at(Roll(dice, 4));
        const std::uint64_t end = std::min(n + m, first + 1 + Roll(dice, 5));
        const std::array keys = {"concat(a.x, b.y)", "concat(b.y, a.x)",
                                 "concat(concat(a.x[0:n / 2], b.y), a.x[n / 2:n])",
                                 "concat(concat(select(b.yes, a.x, a.x)[0:n / 2], a.x[n / 2:n]), b.y)"};
        const std::string body = fmt::format(
            "input a.x: {0}[n]; input b.y: {0}[m]; input b.yes: bool; let all = {1}\n"
            "let keys, rows = sort(all, iota(n + m)); output key = keys[{2}] to a; output rows_back = "
            "reverse(rows[{2}:{3}]) to b\n"
            "let alone = sort(all); output some = alone[{2}:{3}] to a; output other = alone[{4}] to a",
            type, keys.at(Roll(dice, keys.size())), first, end, Roll(dice, 2) == 0 ? first : n + m - 1);
        RC_LOG() << body;
        const SharedProgram program = ProgramOf(body);
        const Values inputs =
            InputsOf(*program, {{"x", DrawnList(dice, n, values)}, {"y", DrawnList(dice, m, values)}, {"yes", "true"}});
        const Computation computation = GraphOf(*program, inputs);
        const Values expected = Evaluate(computation, inputs);
        const Plan plan = PlanOf(computation);
        RC_ASSERT(RunInClear(plan, inputs) == expected);
        Values checked = RunInClear(BoundPlanOf(computation), inputs);
        checked.resize(expected.size());
        RC_ASSERT(checked == expected);
        searched += n > 9 && m > 9 && !MergesAll(plan, n + m) ? 1 : 0;
      },
      2);
  EXPECT_GT(searched, 15);
}

const char* const kTwoArrays = "input a.x: u32[n]; input b.y: u32[m]\n";
const char* const kMedian = "output median = sort(concat(a.x, b.y))[(n + m - 1) / 2] to a, b";
const char* const kQuartiles =
    "let s = sort(concat(a.x, b.y)); output q = [s[(n + m) / 4], s[(n + m) / 2], s[3 * (n + m) / 4]] to a";

Plan PlanOnTwoArrays(const std::string& body, std::uint64_t n, std::uint64_t m) {
  return PlanOf(GraphAt(*ProgramOf(kTwoArrays + body), {n, m}));
}

TEST(Selection, QuartilesAreSearchedForApart) {
  const SharedProgram program = ProgramOf(std::string(kTwoArrays) + kQuartiles);
  Dice dice(2);
  const Values inputs = InputsOf(*program, {{"x", DrawnList(dice, 3000, {})}, {"y", DrawnList(dice, 2500, {})}});
  const Computation computation = GraphOf(*program, inputs);
  const Plan plan = PlanOf(computation);
  EXPECT_FALSE(MergesAll(plan, 5500));
  EXPECT_TRUE(RunInClear(plan, inputs) == Evaluate(computation, inputs));
}

TEST(Selection, AMedianTakesOneGateForEachBitOfItsRows) {
  // Each of 20 steps compares two rows and selects half of them all. The last two rows are then merged.
  constexpr std::uint64_t kRows = 1 << 20;
  EXPECT_EQ(PlanOnTwoArrays(kMedian, kRows, kRows).and_gates, 32 * (20 + 2 * (kRows - 1)) + 64);
  EXPECT_LT(PlanOnTwoArrays(kMedian, kRows, 100).and_gates, 32 * 250U);
  EXPECT_EQ(PlanOnTwoArrays("output least = sort(concat(a.x, b.y))[0] to a", kRows, kRows).and_gates, 64U);
}

TEST(Selection, ASortThatIsReadInManyPlacesIsMerged) {
  const std::string sorted = "let s = sort(concat(a.x, b.y)); output median = s[n] to a\n";
  EXPECT_FALSE(MergesAll(PlanOnTwoArrays(sorted, 9000, 9000), 18'000));
  EXPECT_TRUE(MergesAll(PlanOnTwoArrays(sorted + "output top = max(s) to a", 9000, 9000), 18'000));
  EXPECT_TRUE(
      MergesAll(PlanOnTwoArrays(sorted + "var all: u32 = 0; for i in 0..50 { all = all ^ s[300 * i] }; output all to a",
                                9000, 9000),
                18'000));
}

TEST(Selection, AMarkedKeyMarksTheMedian) {
  const std::string body = "input a.x: u8[n]; input b.y: u8[m]; output r = sort(concat(a.x + 1, b.y))[3] to a";
  EXPECT_EQ(Evaluated(body, {{"x", "[9,1,254,4]"}, {"y", "[7,3,8,0]"}}), "5");
  EXPECT_EQ(Evaluated(body, {{"x", "[9,1,255,4]"}, {"y", "[7,3,8,0]"}}), "OVERFLOW");
}

// Public keys are sorted by both sides, which must find the same swaps.
TEST(Selection, EveryProtocolFindsAMedianAndMovesOwnRowsAndFollowsPublicKeys) {
  const SharedProgram program = ProgramOf(R"(
    input a.x: u12[n]; input b.y: u12[n]; output median = sort(concat(a.x, b.y))[n - 1] to a, b
    let keys, own, theirs = sort(a.x, a.x ^ 5, b.y); output own to a, b; output theirs to a, b
    let ranks, both, mine = sort(iota(n) % 5, a.x ^ b.y, b.y); output both to a, b; output mine to a, b)");
  Dice dice(3);
  const Values inputs = InputsOf(*program, {{"x", DrawnList(dice, 16, {})}, {"y", DrawnList(dice, 16, {})}});
  const Computation computation = GraphOf(*program, inputs);
  const Values expected = Evaluate(computation, inputs);
  for (const Backend* protocol : Backends()) {
    if (protocol->garbling() != kDefaultGarbling || !protocol->WhyUnsupported(computation).empty()) continue;
    ProtocolRun run;
    const Plan plan = PlanUnder(protocol->name(), computation);
    EXPECT_FALSE(MergesAll(plan, 32)) << protocol->name();
    run.Run(*protocol, plan, inputs);
    for (const ProtocolRun::Side& side : run.sides) EXPECT_TRUE(side.outputs == expected) << protocol->name();
  }
  EXPECT_TRUE(OutputsOfRun("gmw", PlanByMessages("gmw", computation), inputs) == expected);
}

TEST(Selection, OnlyRowsThatTheSorterLacksTakeAPermuter) {
  const auto routes = [](const std::string& body) {
    return std::ranges::count(PlanOnTwoArrays(body, 500, 500).computation->graph.nodes(), Op::kRoute, &GraphNode::op);
  };
  EXPECT_EQ(routes(kMedian), 0);
  EXPECT_EQ(routes("let k, v = sort(a.x, a.x ^ 1); output v to b"), 0);
  EXPECT_EQ(routes("let k, v, w = sort(a.x, a.x ^ 1, b.y); output v to b; output w to b"), 1);
  EXPECT_EQ(routes("output r = shuffle(a.x) to b"), 1);
  const std::string lookup = "let f, v = lookup_first(a.x, a.x ^ 1, a.x); output v to b";
  EXPECT_EQ(routes(lookup), 0);
  EXPECT_FALSE(MergesAll(PlanOnTwoArrays(lookup, 500, 500), 1000));
}

}  // namespace
}  // namespace duet
