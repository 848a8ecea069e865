#include "engine/backends/backends.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"
#include "tests/support/run_protocol.h"

namespace duet {
namespace {

std::string Checked(const std::string& expression, const std::string& before = "") {
  return Evaluated(fmt::format("input a.x: u8[n]; input b.y: u8[n]; let x = a.x; let y = b.y\n{}\noutput r = {} to a",
                               before, expression),
                   {{"x", "[200,3,7]"}, {"y", "[100,5,0]"}});
}

std::uint64_t GatesOfChecked(const std::string& type, const std::string& body, std::uint64_t rows = 1000) {
  const SharedProgram program =
      ProgramOf(fmt::format("input a.x: {0}[n]; input b.y: {0}[n]; let x = a.x; let y = b.y\n{1} to a", type, body));
  return PlanOf(GraphAt(*program, {rows})).and_gates;
}

struct ByteOperator {
  std::string expression;
  std::function<std::optional<int>(int, int)> exact;  // Nothing for a division by zero.
};

// The values before a failed output is zeroed, and then each row's flags, from the least mark up.
Computation WithEveryRowShown(const Computation& checked) {
  Computation shown = checked;
  shown.outputs.clear();
  shown.signature.outputs.clear();
  const NodeId output = checked.graph[checked.outputs[0]].operands[0];
  shown.AddOutput(checked.outputs.size() > 1 ? checked.graph[output].operands[2] : output);
  for (const GraphNode& node : checked.graph.nodes()) {
    if (node.op == Op::kAny) shown.AddOutput(node.operands[0]);
  }
  return shown;
}

TEST(Checks, EveryPairOfBytesIsMarkedExactlyIfItsResultDoesNotFit) {
  const std::vector<ByteOperator> operators = {
      {"x + y", std::plus()},
      {"x - y", std::minus()},
      {"x * y", std::multiplies()},
      {"x / y", [](int x, int y) { return y == 0 ? std::nullopt : std::optional(x / y); }},
      {"x % y", [](int x, int y) { return y == 0 ? std::nullopt : std::optional(x % y); }},
      {"-(x ^ y)", [](int x, int y) { return -(x ^ y); }},
      {"abs(x ^ y)", [](int x, int y) { return std::abs(x ^ y); }},
      {"x * y - x * 3 + y", [](int x, int y) { return x * y - x * 3 + y; }},
      {"x * x * x * y * y - x",
       [](int x, int y) { return static_cast<int>(std::clamp(1L * x * x * x * y * y - x, -999L, 999L)); }}};
  for (const Type type : {Unsigned(8), Signed(8)}) {
    Values inputs(2, Column(type, {}, true, 1 << 16));
    for (std::size_t row = 0; row < 1 << 16; ++row) {
      inputs[0]->bytes()[row] = static_cast<std::uint8_t>(row / 256);
      inputs[1]->bytes()[row] = static_cast<std::uint8_t>(row);
    }
    const auto at = [&](const Column& column, std::size_t row) -> int {
      return type.is_signed() ? static_cast<std::int8_t>(column.bytes()[row]) : column.bytes()[row];
    };
    for (const auto& [expression, exact] : operators) {
      SCOPED_TRACE(type.name() + " " + expression);
      const SharedProgram program =
          ProgramOf(fmt::format("input a.x: {0}[n]; input b.y: {0}[n]; let x = a.x; let y = b.y; output r = {1} to a",
                                type.name(), expression));
      const Computation shown = WithEveryRowShown(GraphOf(*program, inputs));
      const Values rows = Evaluate(shown, inputs);
      for (const Family family : {Family::kSize, Family::kDepth})
        ASSERT_TRUE(RunInClear(PlanOf(shown, family), inputs) == rows);
      const bool divides = !exact(1, 0);
      for (std::size_t row = 0; row < 1 << 16; ++row) {
        const std::optional<int> result = exact(at(*inputs[0], row), at(*inputs[1], row));
        const bool fits = result && Wrapped(*result, type) == *result;
        const bool by_zero = divides && rows.back()->Bit(row, 0) == 1;
        const bool overflows = rows.size() > (divides ? 2 : 1) && rows[1]->Bit(row, 0) == 1;
        ASSERT_EQ(by_zero, !result) << row;
        ASSERT_EQ(overflows, result && !fits) << row;
        ASSERT_TRUE(!fits || at(*rows[0], row) == *result) << row;
      }
    }
  }
}

TEST(Checks, AResultIsExactUntilItIsUsed) {
  EXPECT_EQ(Checked("(x + y - y)[0]"), "200");
  EXPECT_EQ(Checked("sum(x - y)"), "105");
  EXPECT_EQ(Checked("cumsum(x - y)"), "[100,98,105]");
  EXPECT_EQ(Checked("sum(concat(select(x > y, x + y, y), 0 - x))"), "102");
  EXPECT_EQ(Checked("(x * x * x * x * x * x * y)[2]"), "0");
  for (const char* use : {"x + y", "x + y > 3", "(x + y) as u16", "(x + y) / 2", "(x + y) & 1", "abs(x - y)",
                          "min(x + y)", "(x + y) << 0", "sort(x + y)[0]", "lookup(x + y, y)", "sum(x + y)",
                          "(x + y) as f32", "x[0] * y[0] > 0 and false"})
    EXPECT_EQ(Checked(use), "OVERFLOW") << use;
}

TEST(Checks, AMarkGoesWhereItsValueGoes) {
  const std::string marked = "let s = (x + y) / 1; let q = x / y";
  for (const auto& [expression, expected] :
       std::map<std::string, std::string>{{"select(x > 100, 0, s)", "[0,8,7]"},
                                          {"select(x > 100, s, 0)", "OVERFLOW"},
                                          {"select(s > 100, 0, 0 as u8)", "OVERFLOW"},
                                          {"reverse(s)[0:2]", "[7,8]"},
                                          {"s[y[2] ^ 1]", "8"},
                                          {"s[y[2]]", "OVERFLOW"},
                                          {"x[s[0] & 1]", "OVERFLOW"},
                                          {"cumsum(q)[0:2]", "[2,2]"},
                                          {"cumsum(reverse(q))[2]", "DIVISION_BY_ZERO"},
                                          {"wrap(s + 1)", "OVERFLOW"},
                                          {"s + q", "DIVISION_BY_ZERO"},
                                          // What a marked value happens to hold decides nothing: 300 wraps to 44.
                                          {"x[0] / (s[0] ^ 44)", "OVERFLOW"},
                                          {"select(s[0] == 44, q[2], 1)", "OVERFLOW"}})
    EXPECT_EQ(Checked(expression, marked), expected) << expression;
  EXPECT_EQ(Checked("v[0:2]", marked + "; let k, v = sort(x, s)"), "[8,7]");
  EXPECT_EQ(Checked("v[2]", marked + "; let k, v = sort(x, s)"), "OVERFLOW");
  EXPECT_EQ(Checked("v", marked + "; let k, v = lookup([3, 9], x, s)"), "[8,0]");
  EXPECT_EQ(Checked("v", marked + "; let k, v = lookup([200], x, s)"), "OVERFLOW");
  EXPECT_EQ(Checked("lookup(s, x)[1:3]", marked), "[false,true]");
  EXPECT_EQ(Checked("lookup(x, s)[2]", marked), "OVERFLOW");
}

TEST(Checks, ADivisionByZeroIsReportedBeforeAnOverflowOfItsDividend) {
  EXPECT_EQ(Checked("divide(x as i64 * 0x7fffffffffffffff, y, 0)"), "DIVISION_BY_ZERO");
  EXPECT_EQ(Checked("divide(-(x as i64), y + 1, 1)[1:3] == [-0.5, -7.0]"), "[true,true]");
}

TEST(Checks, OnlyIfLeavesRowsOutOfAMeanWithTheirMarks) {
  EXPECT_EQ(Checked("to_units(mean(only_if(x < 100, x), 1))"), "50");
  EXPECT_EQ(Checked("present(only_if(x > 5, only_if(y > 0, x)))"), "[true,false,false]");
  EXPECT_EQ(Checked("only_if(y > 0, x / y)"), "[2,0,0]");
  EXPECT_EQ(Checked("present(only_if(y[2] > 0, x))"), "[false,false,false]");
  EXPECT_EQ(Checked("mean(only_if(x == 1, x), 0)"), "DIVISION_BY_ZERO");
  EXPECT_EQ(Evaluated("input a.t: text(3)[n]; input b.c: bool[n]; let t = only_if(b.c, a.t)\n"
                      "output t to a; output same = t == t to a",
                      {{"t", "[ab,cd]"}, {"c", "[false,true]"}}),
            "[,cd] [false,true]");
}

TEST(Checks, TheMostNegativeDecimalCanBeWritten) {
  EXPECT_EQ(Evaluated("input a.x: i8 format decimal(1); output r = a.x == -12.8 to a", {{"x", "-12.8"}}), "true");
  EXPECT_EQ(Evaluated("input a.x: i8 format decimal(1); output r = a.x == - -1.5 to a", {{"x", "1.5"}}), "true");
}

TEST(Checks, TheEditThatAnErrorAboutPlacesNamesGivesTheRightNumber) {
  const std::string inputs = "input a.p: i64 format decimal(2); input b.q: i64 format decimal(3); output r = ";
  const auto error = [&](const std::string& rest) { return ErrorOf([&] { ProgramOf(inputs + rest); }); };
  EXPECT_THAT(error("a.p / b.q to a"), IsError("BAD_INPUT", "to_units(round(a, 3)) / to_units(b)"));
  EXPECT_EQ(Evaluated(inputs + "to_units(round(a.p, 3)) / to_units(b.q) to a", {{"p", "19.99"}, {"q", "2.5"}}), "7");
  EXPECT_THAT(error("to_units(a.p) / 2 to a format decimal(2)"), IsError("BAD_INPUT", "divide(a, b, 2)"));
  EXPECT_THAT(error("a.p / 100 to a"), IsError("BAD_INPUT", "remove that division"));
  EXPECT_THAT(error("(a.p & 1) == 0 to a"), IsError("BAD_INPUT", "to_units(x)"));
}

TEST(Checks, WrapCoversWhatIsWrittenWithinItAndNothingElse) {
  EXPECT_EQ(Checked("wrap((x + y) / 2)"), "[22,4,3]");
  EXPECT_EQ(Checked("wrap(x / y)"), "[2,0,255]");
  EXPECT_EQ(Checked("wrap(s)", "let s = x + y"), "[44,8,7]");
  EXPECT_EQ(Checked("wrap(half(x + y))", "fn half(v) { return (v + 0) / 2 }"), "[22,4,3]");
  EXPECT_EQ(Checked("wrap(s) + s", "let s = x + y"), "OVERFLOW");
  EXPECT_EQ(Checked("to_units(wrap(round(s, 1)))", "let s = x + y"), "[184,80,70]");
  EXPECT_EQ(Checked("wrap(round(round(x, 1), 0))"), "[21,3,7]");
  EXPECT_EQ(Checked("wrap(mean(s, 0))", "let s = x + y"), "20");
  const std::string untyped = "let u = select(x > 9, 200, 1) + 100";
  EXPECT_EQ(Checked("wrap(u + y) + 0 * (u + y) / 1", untyped), "[144,106,101]");
  EXPECT_EQ(Checked("wrap(u & y) + (u & y)", untyped), "OVERFLOW");
  EXPECT_EQ(Checked("wrap(select(x > 9, 200, 1) + 100) + y"), "[144,106,101]");
}

TEST(Checks, ATableThatNeitherPartyHasIsMarkedIfAKeyRepeatsWithOtherValues) {
  EXPECT_EQ(Checked("v", "let f, v = lookup(3, concat(x, y[0:1], x), concat(y, x[0:1], y))"), "5");
  EXPECT_EQ(Checked("f", "let f, v = lookup(3, concat(x, y[0:1], x), concat(y, x[0:1], x))"), "REPEATED_KEY");
  EXPECT_EQ(Checked("v", "let f, v = lookup_first(3, concat(x, y[0:1], x), concat(y, x[0:1], x))"), "5");
  EXPECT_EQ(Checked("v", "let f, v = lookup((1, 5), (x & 1 | 1, y), x)"), "3");
}

// Each of these tables is a's alone, and repeats its key only for some lengths, branches or public inputs.
TEST(Checks, ATableThatItsOwnerCannotCheckBeforeTheJobIsMarked) {
  const std::string inputs = "input a.k: u8[n]; input a.v: u8[n]; input b.y: u8[m]; input public.p: u8\n";
  const Texts given = {{"k", "[1,3]"}, {"v", "[5,6]"}, {"y", "[1,2]"}, {"p", "2"}};
  for (const char* lookup : {"let f, v = lookup(b.y, a.k % m, a.v)", "let f, v = lookup(b.y, a.k % len(b.y), a.v)",
                             "let f, v = lookup(b.y, a.k % public.p, a.v)",
                             "var k = a.k; if m == 2 { k = a.k % 2 }; let f, v = lookup(b.y, k, a.v)",
                             "var v = b.y; for i in 1..m { let f, w = lookup(b.y, a.k % 2, a.v); v = w }"})
    EXPECT_EQ(Evaluated(inputs + lookup + "; output v to b", given), "REPEATED_KEY") << lookup;

  const SharedProgram program = ProgramOf(inputs +
                                          "fn at(k, v) { let f, w = lookup(b.y, k, v); return w }\n"
                                          "output r = at(a.k % n, a.v) to b");
  const Values own = InputsOf(*program, {{"k", "[1,3]"}, {"v", "[5,6]"}, {"p", "2"}}, Party::k0);
  const auto check = [&](Party party) {
    program->CheckOwnTables(program->signature(), ShapeOf(program->signature(), own), own, party);
  };
  EXPECT_THAT(ErrorOf([&] { check(Party::k0); }), IsError("BAD_INPUT", "p.duet:3: rows 1 and 2"));
  EXPECT_EQ(ErrorOf([&] { check(Party::k1); }), "no error");
  EXPECT_EQ(GraphOf(*program, InputsOf(*program, given)).outputs.size(), 1U);
}

TEST(Checks, CostNothingWhereTheyCannotFailAndLittleWhereTheyCan) {
  for (const char* safe :
       {"sum(x as u64 * y as u64 >> 20)", "x as i34 - y as i34", "(x & 7) * (y & 7) + 1", "(x ^ y) / 3"}) {
    EXPECT_EQ(GatesOfChecked("u32", fmt::format("output r = {}", safe)),
              GatesOfChecked("u32", fmt::format("output r = wrap({})", safe)))
        << safe;
  }
  EXPECT_LE(GatesOfChecked("i64", "output r = sum(x - y)"),
            GatesOfChecked("i64", "output r = wrap(sum(x - y))") + 5 * 1000);
  const std::string loop = "var t: u32 = 0; for i in 0..n { t = {}(t + (x[i] ^ y[i])) }; output t";
  const auto with = [&](std::string_view word) {
    return GatesOfChecked("u32", std::string(loop).replace(loop.find("{}"), 2, word), 64);
  };
  EXPECT_LE(with(""), with("wrap") + 8 * 64);
  const auto power = [](int steps) {
    return GatesOfChecked("i32", fmt::format("var p = x; for i in 0..{} {{ p = p * y + x }}; output p", steps), 1);
  };
  EXPECT_LT(power(64), 5 * power(16));
}

TEST(Checks, AValueThatKeepsGrowingIsFollowedOnlyToTheLimit) {
  const std::string squares = "var p = x; for i in 0..40 { p = p * p + p * y }";
  EXPECT_EQ(Checked("p", squares), "OVERFLOW");
  EXPECT_EQ(Checked("p", "var p = x & 1; for i in 0..40 { p = p * p + p * (y & 0) }"), "[0,1,1]");
  EXPECT_EQ(Checked("p - q", "var p = x; for i in 0..11 { p = p * x }; let q = p - y"), "[100,5,0]");
}

TEST(Checks, AFailedOutputIsOpenedAsZeroAndItsMarkOnlyToItsAudience) {
  const SharedProgram program =
      ProgramOf("input a.x: u8[n]; input b.y: u8[n]; output s = a.x + b.y to a; output d = a.x - b.y to b");
  const Values inputs = InputsOf(*program, {{"x", "[200,9]"}, {"y", "[100,2]"}});
  for (const Backend* protocol : Backends()) {
    if (protocol->name() == "intersection") continue;
    SCOPED_TRACE(protocol->name());
    CircuitCache circuits;
    const Plan plan = Planner(GraphOf(*program, inputs), circuits).PlanFor(protocol->targets()[0]);
    ProtocolRun run;
    run.Run(*protocol, plan, inputs);
    EXPECT_EQ(TextOf(*run.sides[0].outputs[0]), "[0,0]");
    EXPECT_THAT(ErrorOf([&] { WithoutMarks(plan.signature(), run.sides[0].outputs); }), IsError("OVERFLOW", "'s'"));
    EXPECT_EQ(std::ranges::count_if(run.sides[1].outputs, [](const auto& output) { return !output; }), 2);
    EXPECT_EQ(TextOf(*WithoutMarks(plan.signature(), run.sides[1].outputs)[1]), "[100,7]");
  }
}

}  // namespace
}  // namespace duet
