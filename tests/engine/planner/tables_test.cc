// sort, shuffle and lookup: against plain models, under each protocol, and against a party that lies about its order.
#include "engine/planner/tables.h"

#include <numeric>

#include "engine/operators/labelled_rows.h"
#include "engine/operators/route.h"
#include "engine/planner/flatten.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"
#include "tests/support/property.h"
#include "tests/support/run_protocol.h"

namespace duet {
namespace {

using Integers = std::vector<std::int64_t>;

std::string ListOf(const auto& values) { return fmt::format("[{}]", fmt::join(values, ",")); }

Integers Drawn(Dice& dice, std::size_t count, std::int64_t low, std::uint64_t range) {
  Integers values(count);
  for (std::int64_t& value : values) value = low + Roll(dice, range);
  return values;
}

std::size_t SomeLength(Dice& dice) {
  return Roll(dice, 3) == 0 ? Roll(dice, 4) : Roll(dice, 8) == 0 ? 120 + Roll(dice, 200) : Roll(dice, 70);
}

// An array NAME of that length, which one party has, or both, or neither.
std::string Declared(Dice& dice, const std::string& name, const std::string& type, const std::string& length) {
  const auto from = [&](std::string_view owner) {
    return fmt::format("input {}.{}: {}[{}]\n", owner, name, type, length);
  };
  const std::array<std::string, 5> forms = {"a.{0}", "b.{0}", "public.{0}", "select(b.yes, a.{0}, reverse(a.{0}))",
                                            "concat(a.{0}[0:{1} / 3], select(b.yes, a.{0}, a.{0})[{1} / 3:{1}])"};
  const std::string& form = forms.at(Roll(dice, forms.size()));
  return from(form.starts_with("b.")       ? "b"
              : form.starts_with("public") ? "public"
                                           : "a") +
         fmt::format("let {} = {}\n", name, fmt::format(fmt::runtime(form), name, length));
}

std::vector<std::string> TextsOf(const Values& outputs) {
  std::vector<std::string> texts;
  for (const auto& output : outputs) texts.push_back(TextOf(output.value()));
  return texts;
}

// In the plans for a trusted peer and for a peer that may cheat.
void ExpectOutputs(const std::string& body, const Texts& given, const std::vector<std::string>& expected) {
  Texts texts = {{"yes", "true"}};
  texts.insert(given.begin(), given.end());
  const SharedProgram program = ProgramOf("input b.yes: bool\n" + body);
  const Values inputs = InputsOf(*program, texts);
  const Computation computation = GraphOf(*program, inputs);
  RC_LOG() << body;
  RC_ASSERT(TextsOf(Evaluate(computation, inputs)) == expected);
  RC_ASSERT(TextsOf(RunInClear(PlanOf(computation), inputs)) == expected);
  const Plan bound = BoundPlanOf(computation);
  std::vector<std::string> checked = expected;
  if (bound.computation->has_verdict) checked.emplace_back("true");
  RC_ASSERT(TextsOf(RunInClear(bound, inputs)) == checked);
}

TEST(Tables, LookupAgreesWithAPlainJoin) {
  ForManySeeds([](Dice& dice) {
    // A narrow range gives duplicates on both sides and full overlap; a shifted one gives none.
    const std::uint64_t range = std::array{1, 4, 30, 1000}.at(Roll(dice, 4));
    const Integers table = Drawn(dice, SomeLength(dice), -15, range);
    Integers keys = Drawn(dice, SomeLength(dice), Roll(dice, 5) == 0 ? 1000 : -15, range);
    if (Roll(dice, 8) == 0) keys = {table.rbegin(), table.rend()};
    const Integers column = Drawn(dice, table.size(), -100, 200);
    std::array<Integers, 2> values;
    std::vector<bool> found;
    for (const std::int64_t key : keys) {
      const std::size_t row = std::ranges::find(table, key) - table.begin();
      found.push_back(row < table.size());
      values[0].push_back(found.back() ? column[row] : 0);
      values[1].push_back(found.back() ? static_cast<std::int64_t>(row) : 0);
    }
    const std::string type = Roll(dice, 2) == 0 ? "i12" : "text";
    std::string body = Declared(dice, "keys", type, "n");
    body += Declared(dice, "table", type, "m");
    body += Declared(dice, "column", "i9", "m");
    ExpectOutputs(body +
                      "let found, value, row = lookup_first(keys, table, column, iota(m))\n"
                      "output found to a; output value to a; output row to b; output has = lookup(keys, table) to b",
                  {{"keys", ListOf(keys)}, {"table", ListOf(table)}, {"column", ListOf(column)}},
                  {ListOf(found), ListOf(values[0]), ListOf(values[1]), ListOf(found)});
  });
}

TEST(Tables, SortIsStable) {
  ForManySeeds([](Dice& dice) {
    const std::uint64_t range = std::array{2, 20, 2000}.at(Roll(dice, 3));
    const Integers first = Drawn(dice, SomeLength(dice), -9, range);
    const Integers second = Drawn(dice, SomeLength(dice), -9, range);
    Integers keys = first;
    keys.insert(keys.end(), second.begin(), second.end());
    const Integers column = Drawn(dice, keys.size(), 0, 200);
    std::vector<std::size_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t row) { return keys[row]; });
    std::array<Integers, 2> sorted;
    for (const std::size_t row : order) {
      sorted[0].push_back(keys[row]);
      sorted[1].push_back(column[row]);
    }
    const std::string type = std::array{"i12", "i200", "f32"}.at(Roll(dice, 3));
    std::string body = Declared(dice, "first", type, "n");
    body += Declared(dice, "second", type, "m");
    body += Declared(dice, "column", "u8", "k");
    ExpectOutputs(
        body +
            "let keys, moved, rows = sort(concat(first, second), column, iota(k))\n"
            "output keys to a; output moved to a; output rows to b; output alone = sort(concat(second, first)) to b",
        {{"first", ListOf(first)}, {"second", ListOf(second)}, {"column", ListOf(column)}},
        {ListOf(sorted[0]), ListOf(sorted[1]), ListOf(order), ListOf(sorted[0])});
  });
}

TEST(Tables, OneKeyAndLiteralsAreLookedUp) {
  EXPECT_EQ(Evaluated(R"(
    input a.code: text format caseless; input b.codes: text[n] format caseless; input b.rate: f64[n]
    let known, rate, same = lookup(a.code, b.codes, b.rate, b.codes)
    output known to a; output rate to a; output is_euro = same == "EUR" to a
    let listed, place = lookup(b.codes, ["usd", "Gbp"], [1, 2] as u2)
    output place to b; output none = lookup("chf", b.codes) to b
    var top: u8 = 0
    for i in 0..sort([4, 9, 2] as u8)[0] { top = top + 1 }
    output top to a)",
                      {{"code", " eur"}, {"codes", "[GBP,Eur,EUR]"}, {"rate", "[0.8,1.25,7]"}}),
            "true 1.25 true [2,0,0] false 2");
}

const char* const kJoin = R"(
  input a.keys: text[n]; input a.amounts: u16[n]; input b.table: text[m]; input b.rates: u16[m]
  let found, rate = lookup_first(a.keys, b.table, b.rates)
  output total = wrap(dot(rate, a.amounts)) to a
  output found to b
  let amounts, flags = shuffle(a.amounts, found)
  output middle = sort(concat(select(flags, amounts, 0), b.rates))[(n + m) / 2] to a, b)";

Values JoinInputs(const Program& program, std::size_t keys, std::size_t rows) {
  Dice dice(4);
  return InputsOf(program, {{"keys", ListOf(Drawn(dice, keys, 0, 40))},
                            {"amounts", ListOf(Drawn(dice, keys, 0, 200))},
                            {"table", ListOf(Drawn(dice, rows, 20, 40))},
                            {"rates", ListOf(Drawn(dice, rows, 0, 9))}});
}

TEST(Tables, EveryProtocolAgreesWithClearAtItsPrice) {
  const SharedProgram program = ProgramOf(kJoin);
  const Values inputs = JoinInputs(*program, 37, 34);
  const Computation computation = GraphOf(*program, inputs);
  const Values clear = RunInClear(PlanOf(computation), inputs);
  for (const Backend* protocol : Backends()) {
    if (protocol->garbling() != kDefaultGarbling || protocol->name() == "spdz" || protocol->name() == "intersection")
      continue;
    SCOPED_TRACE(protocol->name());
    const Plan plan = PlanUnder(protocol->name(), computation);
    ProtocolRun run;
    run.Run(*protocol, plan, inputs);
    EXPECT_TRUE(run.sides[0].outputs == (Values{clear[0], std::nullopt, clear[2]}));
    EXPECT_TRUE(run.sides[1].outputs == (Values{std::nullopt, clear[1], clear[2]}));
    EXPECT_EQ(protocol->Price(plan, Party::k0).UnpooledTraffic()[0], run.taps[0].sent.size());
  }
  EXPECT_THAT(ErrorOf([&] { CheckMethod(ResolveMethod("", "spdz", ""), program->sketch()); }),
              IsError("BAD_INPUT", "runs under yao"));
}

// That party's sort of its keys becomes a random order.
Plan WithWrongOrder(Plan plan, Owner liar) {
  for (PlannedOperator& planned : plan.operators) {
    const Operator::Description& description = planned.op->description();
    if (description.name == "order" && description.owner == liar)
      planned.op = std::make_shared<OrderOperator>(plan.registers, std::nullopt, planned.op->writes()[0]);
  }
  return plan;
}

TEST(Tables, AWrongOrderIsCaughtAndReleasesNothing) {
  const SharedProgram program = ProgramOf(kJoin);
  const Values inputs = JoinInputs(*program, 37, 34);
  const Plan plan = BoundPlanOf(GraphOf(*program, inputs));
  for (const Party liar : {Party::k0, Party::k1}) {
    const Plan altered = WithWrongOrder(plan, OwnerOf(liar));
    EXPECT_TRUE(RunInClear(altered, inputs) == plan.computation->BlankOutputs());
    for (const Backend* protocol : Backends()) {
      if (protocol->targets()[0].kind != PlanTarget::Kind::kBound || protocol->garbling() != kDefaultGarbling ||
          (protocol->name() == "cut-and-choose" && protocol->security() == Security::kMalicious))
        continue;
      ProtocolRun run;
      run.sides.at(IndexOf(liar)).plan = altered;
      EXPECT_THAT(ErrorOf([&] { run.Run(*protocol, plan, inputs); }), IsError("CHEATING", "does not sort"));
      EXPECT_THAT(run.sides.at(IndexOf(Other(liar))).guard.calls, testing::EndsWith("F"));
    }
  }
}

// Any order sorts equal keys, but only one keeps the table's first row first.
TEST(Tables, AnOrderThatIsNotStableIsCaught) {
  const SharedProgram program =
      ProgramOf("input a.keys: u8[n]; input b.x: u8[n]; let keys, x = sort(a.keys, b.x); output x to a");
  Dice dice(6);
  const Values inputs = InputsOf(*program, {{"keys", ListOf(Integers(40, 7))}, {"x", ListOf(Drawn(dice, 40, 1, 200))}});
  const Plan plan = BoundPlanOf(GraphOf(*program, inputs));
  EXPECT_EQ(TextsOf(RunInClear(plan, inputs)).back(), "true");
  EXPECT_TRUE(RunInClear(WithWrongOrder(plan, Owner::kParty0), inputs) == plan.computation->BlankOutputs());
}

TEST(Tables, RowsAndTheirWidthHaveLimits) {
  const auto error = [](const std::string& value, std::uint64_t n, std::uint64_t m) {
    return ErrorOf([&] { PlanOf(GraphAt(*ProgramOf("input a.k: u8[n]; input b.t: u8[m]; " + value), {n, m})); });
  };
  EXPECT_EQ(error("output r = lookup(a.k, b.t) to a", kMaxTableRows - 100, 100), "no error");
  EXPECT_THAT(error("output r = lookup(a.k, b.t) to a", kMaxTableRows - 100, 101),
              IsError("BAD_INPUT", "limit of 33554432"));
  EXPECT_THAT(error("output r = lookup(a.k + b.t[0], b.t) to a", 10'000'000, 1000),
              IsError("BAD_INPUT", "too many to look up"));
  EXPECT_THAT(error("let k, v = sort(a.k, a.k as u65529); output k to a", 2, 1),
              IsError("BAD_INPUT", "limit of 65536"));
}

TEST(Tables, ACheatersSwapsEnterOnceAndNothingElseIsItsOwnWork) {
  const SharedProgram program = ProgramOf(kJoin);
  const Plan plan = BoundPlanOf(GraphAt(*program, {37, 34}));
  const auto swaps = [](std::uint64_t rows) { return RowNetwork{RowNetwork::Kind::kPermuter, rows}.Pairs(); };
  // Each has its inputs, its sort and its shuffle; b sorts its rates too.
  EXPECT_EQ(plan.FedBits(Owner::kParty0), 37 * (128 + 16) + 2 * swaps(37));
  EXPECT_EQ(plan.FedBits(Owner::kParty1), 34 * (128 + 16) + 2 * swaps(34) + swaps(37));
}

class SameOrder final : public Operator {
 public:
  explicit SameOrder(const Operator& order) : Operator(order.description()) { writes_ = order.writes(); }

  void RunAhead(ClearRegisters& clear) const override {
    std::vector<RowLabels> labels(description_.rows);
    for (RowLabel row = 0; row < description_.rows; ++row) labels[row] = {row, row};
    const SharedRows order = Shared(ClearRows::Zeros(8 * sizeof(RowLabels), labels.size()));
    order->Write({.first = 0, .step = 1, .count = labels.size()}, AsBytes(labels).data());
    clear.Set(writes_[0], order);
  }
};

// With either party's turn left out, the order is still random.
TEST(Tables, AShuffleGivesEveryOrderAlikeAndNeitherPartyDecidesIt) {
  const SharedProgram program =
      ProgramOf("input a.x: u2[3]; let x, y = shuffle(a.x, a.x + 1); output r = concat(x, y) to a");
  const Values inputs = InputsOf(*program, {{"x", "[0,1,2]"}});
  const Computation computation = GraphOf(*program, inputs);
  for (const Plan& whole : {PlanOf(computation), BoundPlanOf(computation)}) {
    for (const Owner idle : {Owner::kParty0, Owner::kParty1}) {
      Plan plan = whole;
      for (PlannedOperator& planned : plan.operators) {
        const Operator::Description& description = planned.op->description();
        if (description.name == "order" && description.owner == idle)
          planned.op = std::make_shared<SameOrder>(*planned.op);
      }
      std::map<std::string, int> seen;
      for (int trial = 0; trial < 1200; ++trial) ++seen[TextOf(*RunInClear(plan, inputs)[0])];
      EXPECT_EQ(seen.size(), 6U);
      EXPECT_TRUE(seen.contains("[2,0,1,3,1,2]"));
      for (const auto& [order, times] : seen) EXPECT_NEAR(times, 200, 90) << order;  // Seven deviations.
    }
  }
}

std::uint64_t GatesOf(const std::string& body, std::uint64_t n, std::uint64_t m) {
  return PlanOf(GraphAt(*ProgramOf(body), {n, m})).and_gates;
}

TEST(Tables, LookupIsOneOperationAndNeverCostsAllPairs) {
  const std::string body = "input a.k: text[n]; input b.t: text[m]; output r = lookup(a.k, b.t) to a";
  EXPECT_EQ(std::ranges::count(GraphAt(*ProgramOf(body), {9000, 9000}).graph.nodes(), Op::kLookup, &GraphNode::op), 1);
  // Keys have 74 bits. A pair of the merge compares and swaps them with their tags, and later swaps one bit back.
  const std::uint64_t pairs = RowNetwork{RowNetwork::Kind::kMerger, 200'000, 100'000}.Pairs();
  EXPECT_GT(GatesOf(body, 100'000, 100'000), 151 * pairs);
  EXPECT_LT(GatesOf(body, 100'000, 100'000), 151 * pairs + std::uint64_t{90} * 200'000);
  for (const std::uint64_t rows : {1000, 1700, 10'000, 100'000})
    EXPECT_LT(GatesOf(body, 10 * rows, 10 * rows), 15 * GatesOf(body, rows, rows)) << rows;
  EXPECT_EQ(GatesOf(body, 1, 100'000), 57 * 100'000 - 1);
  EXPECT_LE(GatesOf(body, 100'000, 2), 58 * 200'000);
}

TEST(Tables, APartySortsItsOwnRowsForNothing) {
  EXPECT_EQ(GatesOf("input a.k: u32[n]; input b.t: u32[m]; let k, v = sort(a.k, a.k + 1); output v to b", 5000, 1), 0U);
  EXPECT_EQ(GatesOf("input a.k: u32[n]; input b.t: u32[m]; output r = sort(concat(a.k, b.t)) to b", 1024, 1024),
            64 * (10 * 1024 + 1));
}

TEST(Tables, AnExportedCircuitSortsAndLooksUp) {
  const SharedProgram program = ProgramOf(R"(
    input a.k: u4[70]; input b.t: u4[70]
    let found, row = lookup(a.k, b.t, iota(70) as u8)
    output row to a; output all = sort(concat(a.k, b.t)) as u8 to b)");
  Dice dice(5);
  const std::array keys = {Drawn(dice, 70, 0, 12), Drawn(dice, 70, 4, 12)};
  const Values inputs = InputsOf(*program, {{"k", ListOf(keys[0])}, {"t", ListOf(keys[1])}});
  const Computation computation = GraphOf(*program, inputs);
  Values wide;
  for (const auto& input : inputs) {
    Column& bits = wide.emplace_back(Column(280, false, 1)).value();
    for (std::size_t bit = 0; bit < 280; ++bit) bits.SetBit(0, bit, input->Bit(bit / 4, bit % 4));
  }
  const Values flat = EvaluateWireByWire(Flatten(computation, inputs, Family::kSize), wide);
  const Values clear = RunInClear(PlanOf(computation), inputs);
  for (const std::size_t i : {0, 1}) EXPECT_TRUE(std::ranges::equal(flat[i]->bytes(), clear[i]->bytes())) << i;
}

}  // namespace
}  // namespace duet
