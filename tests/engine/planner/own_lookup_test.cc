// Lookups whose keys one party has on both sides, and lookups of keys that are known to be distinct.
#include "engine/planner/own_lookup.h"

#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/by_messages.h"

namespace duet {
namespace {

using WholeNumbers = std::vector<std::uint64_t>;

constexpr const char* kKeysAndTables = R"(
    input a.k: u24[n]; input a.c: bool[n]; input a.d: bool[n]
    input a.t: u24[m]; input a.x: u16[m]; input b.t: u24[m]; input b.y: u23[m]
)";

// The language has no way to say this.
Computation WithDistinctKeys(Computation computation) {
  std::vector<GraphNode> nodes = std::move(computation.graph).TakeNodes();
  for (GraphNode& node : nodes) {
    if (auto* lookup = std::get_if<LookupAttribute>(&node.attribute)) lookup->has_distinct_keys = true;
  }
  computation.graph = Graph(std::move(nodes));
  return computation;
}

WholeNumbers NumbersBelow(Dice& dice, std::size_t count, std::uint64_t range) {
  WholeNumbers numbers(count);
  for (std::uint64_t& number : numbers) number = Roll(dice, range);
  return numbers;
}

WholeNumbers DistinctNumbers(Dice& dice, std::size_t count) {
  WholeNumbers numbers(2 * count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, dice);
  numbers.resize(count);
  return numbers;
}

Values InputsWithKeys(const Program& program, Dice& dice, const WholeNumbers& keys, std::size_t rows,
                      std::uint64_t range) {
  const auto drawn = [&](std::size_t count, std::uint64_t below) {
    return fmt::format("[{}]", fmt::join(NumbersBelow(dice, count, below), ","));
  };
  return InputsOf(program, {{"k", fmt::format("[{}]", fmt::join(keys, ","))},
                            {"c", drawn(keys.size(), 2)},
                            {"d", drawn(keys.size(), 2)},
                            {"a.t", drawn(rows, range)},
                            {"x", drawn(rows, 1 << 16)},
                            {"b.t", drawn(rows, range)},
                            {"y", drawn(rows, 1 << 23)}});
}

std::string LookupIn(const char* table, const char* keys = "a.k") {
  return fmt::format(
      "{}let found, x, y, z = lookup_first({}, {}, {}, b.y, b.y ^ 77{}); output found to b; output x to b\n"
      "output y to a; output z to a",
      kKeysAndTables, keys, table, table[0] == 'b' ? "b.t" : "a.x", table[0] == 'b' ? "" : " ^ a.x as u23");
}

Computation GraphOfLengths(const std::string& body, std::uint64_t n, std::uint64_t m) {
  return GraphAt(*ProgramOf(body), {n, m});
}

std::ptrdiff_t CountOf(Op op, const Plan& plan) {
  return std::ranges::count(plan.computation->graph.nodes(), op, &GraphNode::op);
}

std::uint64_t OtsOf(const Computation& computation) {
  std::uint64_t ots = 0;
  for (const Demand& demand :
       BackendNamed("additive").Price(PlanByMessages("additive", computation), Party::k0).demands)
    ots += demand.kind == Kind::kOtSend || demand.kind == Kind::kOtReceive ? demand.items : 0;
  return ots;
}

constexpr std::array<std::array<std::size_t, 2>, 11> kLookupSizes = {{{1, 1},
                                                                      {1, 100},
                                                                      {2, 900},
                                                                      {300, 1},
                                                                      {300, 25},
                                                                      {300, 26},
                                                                      {127, 128},
                                                                      {129, 128},
                                                                      {128, 128},
                                                                      {1025, 200},
                                                                      {200, 1023}}};

TEST(OwnLookup, AgreesWithTheInterpreterWhoeverHasTheColumns) {
  Dice dice(1);
  for (const auto& [n, m] : kLookupSizes) {
    for (const auto& [keys, table] :
         {std::pair{"a.k", "a.t"}, {"a.k", "iota(m) as u24"}, {"iota(n) as u24 % 90", "iota(m) as u24 / 2"}}) {
      const SharedProgram program = ProgramOf(LookupIn(table, keys));
      const std::uint64_t range = std::array<std::uint64_t, 3>{1, 7, n + m}.at(Roll(dice, 3));
      const Values inputs = InputsWithKeys(*program, dice, NumbersBelow(dice, n, range + 1), m, range);
      const Computation computation = GraphOf(*program, inputs);
      const Values expected = Evaluate(computation, inputs);
      SCOPED_TRACE(fmt::format("{} in {}, {} by {}", keys, table, n, m));
      EXPECT_TRUE(RunInClear(PlanOf(computation), inputs) == expected);
      EXPECT_TRUE(OutputsOfRun("gmw", PlanByMessages("gmw", computation), inputs) == expected);
    }
  }
}

TEST(OwnLookup, TakesOneSortOrNoneAndOneSpreadForWhatThePartyLacks) {
  const std::string own = std::string(kKeysAndTables) + "let f, x = lookup_first(a.k, a.t, a.x); output x to b";
  const Plan alone = PlanByMessages("gmw", GraphOfLengths(own, 6'000'000, 1'500'000));
  EXPECT_EQ(CountOf(Op::kOrder, alone), 1);
  EXPECT_EQ(alone.and_gates, 0U);
  EXPECT_EQ(CountOf(Op::kOrder, PlanByMessages("gmw", GraphOfLengths(own, 6'000'000, 25))), 0);
  const Plan mixed = PlanByMessages("gmw", GraphOfLengths(LookupIn("a.t"), 6'000'000, 1'500'000));
  EXPECT_EQ(MessagesIn(mixed), "spread open");
  EXPECT_EQ(mixed.and_gates, 0U);
}

TEST(DistinctKeys, AgreeWithTheInterpreter) {
  Dice dice(2);
  for (const auto& [n, m] : kLookupSizes) {
    for (const char* table : {"a.t", "b.t"}) {
      const SharedProgram program = ProgramOf(LookupIn(table));
      const Values inputs = InputsWithKeys(*program, dice, DistinctNumbers(dice, n), m, 2 * n);
      const Computation computation = WithDistinctKeys(GraphOf(*program, inputs));
      EXPECT_TRUE(OutputsOfRun("gmw", PlanByMessages("gmw", computation), inputs) == Evaluate(computation, inputs))
          << table << ", " << n << " by " << m;
    }
  }
}

TEST(DistinctKeys, AWrongClaimGivesEachRowItsOwnValueOrZero) {
  Dice dice(3);
  for (const char* table : {"a.t", "b.t"}) {
    const SharedProgram program = ProgramOf(LookupIn(table));
    const Values inputs = InputsWithKeys(*program, dice, NumbersBelow(dice, 900, 60), 700, 400);
    const Computation computation = WithDistinctKeys(GraphOf(*program, inputs));
    const Values right = Evaluate(computation, inputs);
    const Values given = OutputsOfRun("gmw", PlanByMessages("gmw", computation), inputs);
    int zeroed = 0;
    for (std::size_t row = 0; row < 900; ++row) {
      EXPECT_THAT(given[2]->Text(row), testing::AnyOf(right[2]->Text(row), "0"));
      zeroed += given[2]->Text(row) != right[2]->Text(row) ? 1 : 0;
    }
    EXPECT_GT(zeroed, 100);
  }
}

TEST(DistinctKeys, TakeOnePermuterInPlaceOfTwo) {
  for (const char* table : {"a.t", "b.t"}) {
    const Computation computation = GraphOfLengths(LookupIn(table), 1'000'000, 1'000'000);
    EXPECT_LT(OtsOf(WithDistinctKeys(computation)), OtsOf(computation) * 62 / 100) << table;
  }
}

std::string SumsOverOnePayload(std::initializer_list<const char*> terms) {
  std::string body = std::string(kKeysAndTables) + "let found, y = lookup_first(a.k, b.t, b.y)";
  for (int place = 0; const char* term : terms) body += fmt::format("\noutput r{} = sum({}) to a", place++, term);
  return body;
}

TEST(DistinctKeys, SumsAgreeWithTheInterpreterWhicheverSideQueries) {
  Dice dice(4);
  for (const auto& [n, m] : {std::pair{400, 3000}, {3000, 200}}) {
    const SharedProgram program = ProgramOf(SumsOverOnePayload(
        {"select(a.c, y, 0) as u64", "select(a.d, y, 0) as u64", "y as u64", "select(a.c, y as i64 - 4000000, -3)",
         "select(found, a.k, 1) as u64", "y as i64 * (a.k as i64 - 99)", "(found and a.c) as u32"}));
    const Values inputs = InputsWithKeys(*program, dice, DistinctNumbers(dice, n), m, 2 * n);
    const Computation computation = WithDistinctKeys(GraphOf(*program, inputs));
    const Plan plan = PlanByMessages("additive", computation);
    EXPECT_EQ(MessagesIn(plan), "match open");
    EXPECT_TRUE(OutputsOfRun("additive", plan, inputs) == Evaluate(computation, inputs)) << n;
  }
}

TEST(DistinctKeys, SumsOverOnePayloadShareItsOts) {
  constexpr std::uint64_t kKeys = 1'500'000;
  const auto ots = [](std::initializer_list<const char*> terms, std::uint64_t rows) {
    return OtsOf(WithDistinctKeys(GraphOfLengths(SumsOverOnePayload(terms), kKeys, rows)));
  };
  const std::uint64_t one = ots({"select(a.c, y, 0) as u64"}, 8 * kKeys);
  EXPECT_LE(one, 27 * kKeys * 131 / 100);
  EXPECT_LE(ots({"select(a.c, y, 0) as u64", "select(a.d, y, 0) as u64"}, 8 * kKeys), one + 2 * kKeys * 131 / 100);
  EXPECT_LE(ots({"y as u64"}, kKeys), 2 * kKeys * 131 / 100);
}

TEST(DistinctKeys, AWideMatchOfMillionsOfRowsFitsInMemory) {
  const Computation computation = WithDistinctKeys(GraphOfLengths(R"(
    input a.k: u64[n]; input a.x: u130[n]; input b.t: u64[m]; input b.y: u130[m]
    let found, y = lookup_first(a.k, b.t, b.y); output r = count(y > a.x) to a)",
                                                                  1'500'000, 6'000'000));
  const Choice choice = ChoiceFor(ResolveMethod("", "", ""), computation, AgreeOnNetwork({}, {}));
  EXPECT_EQ(MessagesIn(choice.plan), "match spread open");
  for (const Party party : {Party::k0, Party::k1}) EXPECT_LE(choice.Price(party).memory, 1024 * kMiB);
}

}  // namespace
}  // namespace duet
