// The interpreter against each operation's gates, and against a plan's trees and networks.
#include "engine/ir/interpreter.h"

#include <gmock/gmock.h>

#include <bit>
#include <cfloat>
#include <cmath>

#include "engine/ir/bounds.h"
#include "engine/ir/gates.h"
#include "engine/ir/printer.h"
#include "engine/ir/subgraph.h"
#include "engine/ir/word_steps.h"
#include "tests/support/errors.h"
#include "tests/support/programs.h"

namespace duet {
namespace {

constexpr std::size_t kRowsCompared = 67;

mpz_class EdgeValue(Dice& dice, Type type) {
  mpz_class bits;
  for (std::uint32_t done = 0; done < type.width; done += 32) bits = (bits << 32) + Roll(dice, std::uint64_t{1} << 32);
  if (type.is_float() && Roll(dice, 3) > 0) {
    constexpr auto kEdges = std::to_array<double>(
        {0,      0.5,     1,       2.5,      127.5,   128,     255.9,        256,     0x1p31,       0x1p32,   0x1p63,
         0x1p64, 0x1p127, 0x1p128, 16777217, FLT_MAX, FLT_MIN, FLT_TRUE_MIN, DBL_MAX, DBL_TRUE_MIN, INFINITY, NAN});
    const double edge = kEdges.at(Roll(dice, kEdges.size())) * (Roll(dice, 2) == 0 ? 1 : -1);
    return type == kF32 ? mpz_class(std::bit_cast<std::uint32_t>(static_cast<float>(edge)))
                        : mpz_class(std::bit_cast<std::uint64_t>(edge));
  }
  const mpz_class power = mpz_class(1) << Roll(dice, type.width);
  const mpz_class top = mpz_class(1) << (type.width - 1);
  const std::array<mpz_class, 9> choices = {bits,  bits,      bits >> Roll(dice, type.width), 0, -1, top,
                                            power, power - 1, Roll(dice, type.width + 2)};
  return BitsOfValue(choices.at(Roll(dice, choices.size())), type.width);
}

Column EdgeColumn(Dice& dice, Type type, bool is_array) {
  Column column(type, {}, is_array, is_array ? kRowsCompared : 1);
  for (std::size_t row = 0; row < column.rows(); ++row)
    mpz_export(&column.bytes()[row * column.stride()], nullptr, -1, 1, 0, 0, EdgeValue(dice, type).get_mpz_t());
  return column;
}

std::vector<Column> ResultsOf(const Graph& graph, const std::vector<NodeId>& roots, const Values& inputs,
                              Timing timing) {
  const auto input = [&](std::uint32_t index) { return Shared(ClearRows::Borrowed(inputs.at(index).value())); };
  std::vector<Column> results;
  for (const SharedRows& rows : Interpret(graph, {.whole = roots}, timing, input, [] {}).whole) {
    const GraphNode& node = graph[roots[results.size()]];
    results.push_back(rows->ToColumn(node.type, {}, node.is_array));
  }
  return results;
}

// `make` adds one operation on inputs of these types.
void ExpectAsItsGates(const std::vector<Type>& types,
                      const std::function<NodeId(Graph&, const std::vector<NodeId>&)>& make) {
  Dice dice(types[0].width + types.back().width);
  Computation computation;
  Values inputs;
  std::vector<NodeId> operands;
  for (const Type type : types) {
    operands.push_back(computation.graph.Input(operands.size(), type, Owner::kPublic, kRowsCompared, type.width));
    inputs.emplace_back(EdgeColumn(dice, type, true));
  }
  const NodeId id = make(computation.graph, operands);
  computation.AddOutput(id);
  const GraphNode& node = computation.graph[id];
  if (node.op == Op::kInput) return;
  const Column result = Evaluate(computation, inputs)[0].value();
  ASSERT_TRUE(result.IsCanonical());
  ASSERT_EQ(ToHex(ResultsOf(computation.graph, {id}, inputs, Timing::kSeen)[0].bytes()), ToHex(result.bytes()));
  for (std::size_t row = 0; row < kRowsCompared; ++row) {
    Builder builder({});
    std::vector<Word> words;
    std::string given;
    for (const auto& input : inputs) {
      Word& word = words.emplace_back();
      for (std::uint32_t bit = 0; bit < input->width(); ++bit)
        word.push_back(input->Bit(row, bit) == 1 ? kOneWire : kZeroWire);
      given += fmt::format(" {} {}", input->type().name(), input->Text(row));
    }
    Column expected(node.type, {}, false, 1);
    for (std::size_t bit = 0; const Wire wire : Lower(builder, computation.graph.nodes(), node, words))
      expected.SetBit(0, bit++, wire == kOneWire ? 1 : 0);
    ASSERT_EQ(ToHex(result.bytes().subspan(row * result.stride(), result.stride())), ToHex(expected.bytes()))
        << InfoOf(node.op).name << given << " to " << node.type.name();
  }
}

void ExpectAsItsGates(Op op, const std::vector<Type>& types) {
  ExpectAsItsGates(types,
                   [op](Graph& graph, const std::vector<NodeId>& operands) { return graph.Apply(op, operands); });
}

std::vector<Type> IntegerTypes() {
  std::vector<Type> types;
  for (const std::uint32_t width : {1, 7, 8, 16, 24, 32, 33, 64, 65, 128, 129, 248})
    types.insert(types.end(), {Unsigned(width), Signed(std::max(width, 2U))});
  return types;
}

TEST(Interpreter, IntegerOperationsGiveTheBitsOfTheirGates) {
  for (const Type type : IntegerTypes()) {
    for (const Op op : {Op::kNot, Op::kAbs, Op::kPopcount, Op::kHighestBit}) ExpectAsItsGates(op, {type});
    for (const Op op : {Op::kAnd, Op::kOr, Op::kXor, Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kEqual, Op::kLess})
      ExpectAsItsGates(op, {type, type});
    for (const Op op : {Op::kDivide, Op::kRemainder}) {
      if (type.width <= kBlockBits + 1) ExpectAsItsGates(op, {type, type});
    }
    for (const Type by : {Unsigned(3), Unsigned(8), Unsigned(70)}) {
      for (const Op op : {Op::kShiftLeft, Op::kShiftRight}) ExpectAsItsGates(op, {type, by});
    }
    ExpectAsItsGates(Op::kSelect, {kBool, type, type});
    ExpectAsItsGates({type, Unsigned(5), type},
                     [](Graph& graph, const std::vector<NodeId>& parts) { return graph.Pack(parts); });
    ExpectAsItsGates({type}, [&](Graph& graph, const std::vector<NodeId>& x) {
      return graph.Field(x[0], type.width / 3, Unsigned(type.width / 2 + 1));
    });
  }
}

TEST(Interpreter, FloatOperationsGiveTheBitsOfTheirGates) {
  for (const Type type : {kF32, kF64}) {
    for (const Op op : {Op::kAbs, Op::kNegate, Op::kSqrt}) ExpectAsItsGates(op, {type});
    for (const Op op : {Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kDivide, Op::kEqual, Op::kLess})
      ExpectAsItsGates(op, {type, type});
    ExpectAsItsGates(Op::kSelect, {kBool, type, type});
  }
}

TEST(Interpreter, EveryCastGivesTheBitsOfItsGates) {
  std::vector<Type> types = IntegerTypes();
  types.insert(types.end(), {kF32, kF64});
  for (const Type from : types) {
    for (const Type to : types)
      ExpectAsItsGates({from}, [&](Graph& graph, const std::vector<NodeId>& x) { return graph.Cast(x[0], to); });
  }
}

TEST(Interpreter, EveryTestForOverflowGivesTheBitOfItsGates) {
  for (const Type from : IntegerTypes()) {
    for (const Type to : IntegerTypes())
      ExpectAsItsGates({from}, [&](Graph& graph, const std::vector<NodeId>& x) { return graph.Overflows(x[0], to); });
  }
}

TEST(Interpreter, ArithmeticNeedsNoGatesEvenWhereItsTimeIsSeen) {
  const Computation computation = GraphAt(*ProgramOf(R"(
    input a.x: i64[n]; input a.y: i64[n]
    output q = a.x / a.y + a.x % a.y to b; output f = sqrt(a.x as f64) / a.y as f64 to b
    output p = dot(a.x * a.y, a.x) to b; output d = to_units(divide(a.x, a.y, 2) + round(a.x as f64, 2)) to b)"),
                                          {2});
  for (const GraphNode& node : computation.graph.nodes())
    EXPECT_TRUE(!IsRowByRow(node.op) || !WordCallsFor(computation.graph, node, Timing::kSeen).empty())
        << NodeText(node);
}

TEST(Interpreter, CheckedArithmeticKeepsToNarrowLanes) {
  for (const Type type : {Unsigned(8), Signed(32), Unsigned(64), Signed(64)}) {
    const Computation computation =
        GraphAt(*ProgramOf(fmt::format("input a.x: {0}[n]; input a.y: {0}[n]; output r = a.x * a.y - a.x + 3 to a",
                                       type.name())),
                {1000});
    std::vector<NodeId> roots = {computation.graph[computation.graph[computation.outputs[0]].operands[0]].operands[2]};
    for (const GraphNode& node : computation.graph.nodes()) {
      if (node.op == Op::kAny) roots.push_back(node.operands[0]);
    }
    const Subgraph part = Cut(computation.graph, roots, [](NodeId /*id*/) { return false; });
    const WordSteps words = WordStepsOf(part.graph, part.roots, Timing::kSeen);
    for (std::vector<StepId> needed = words.roots; !needed.empty();) {
      const WordStep& step = words.steps[needed.back()];
      needed.pop_back();
      needed.insert(needed.end(), step.operands.begin(), step.operands.end());
      ASSERT_LE(step.width, type.width);
    }
  }
}

// A graph of wide arithmetic on narrow inputs, with each node's rows worked out in GMP's integers.
class WideArithmetic {
 public:
  explicit WideArithmetic(std::uint64_t seed) : dice_(seed), width_(8U << Roll(dice_, 4)) {
    for (std::uint32_t i = 0; i < 4; ++i) {
      const Type type = AnyType(Roll(dice_, 4) > 0 ? width_ : 2 + Roll(dice_, 2 * width_));
      const bool is_array = i > 0;
      const Column& column = inputs.emplace_back(EdgeColumn(dice_, type, is_array)).value();
      Note(graph.Input(i, type, Owner::kPublic, is_array ? std::optional(kRowsCompared) : std::nullopt, type.width),
           [&](std::size_t row) { return NumberAt(column, is_array ? row : 0); });
    }
    const Type type = AnyType(width_);
    const mpz_class constant = EdgeValue(dice_, type);
    Note(graph.Constant(type, constant), [&](std::size_t /*row*/) { return mpz_class(constant); });
    for (int step = 0; step < 6; ++step) AddStep();
  }

  Graph graph;
  Values inputs;
  std::vector<NodeId> roots;
  std::map<NodeId, std::vector<mpz_class>> rows;

 private:
  Type AnyType(std::uint32_t width) { return Roll(dice_, 2) == 0 ? Signed(width) : Unsigned(width); }
  NodeId AnyNode() { return std::next(rows.begin(), Roll(dice_, rows.size()))->first; }

  NodeId Note(NodeId id, const std::function<mpz_class(std::size_t row)>& value) {
    std::vector<mpz_class> values(kRowsCompared);
    for (std::size_t row = 0; row < kRowsCompared; ++row) values[row] = Wrapped(value(row), graph[id].type);
    rows[id] = std::move(values);
    return id;
  }

  NodeId Cast(NodeId id, Type type) {
    return Note(graph.Cast(id, type), [&](std::size_t row) { return rows[id][row]; });
  }

  void AddStep() {
    const std::vector<Bounds> known = BoundsOfValues(graph);
    const std::array operands = {AnyNode(), AnyNode()};
    const auto [x, y] = std::pair(known[operands[0]], known[operands[1]]);
    const std::size_t kind = Roll(dice_, 4);
    const Op op = std::array{Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kSelect}.at(kind);
    const Bounds exact = std::array{x + y, x - y, x * y, Either(x, y)}.at(kind);
    // Some steps are a bit too narrow, and wrap.
    const Type type = Roll(dice_, 5) > 0 ? exact.type(2) : AnyType(std::max(exact.bits(), 3U) - 1);
    const NodeId a = Cast(operands[0], type);
    const NodeId b = Cast(operands[1], type);
    const NodeId result =
        Note(op == Op::kSelect ? graph.Apply(op, {graph.Apply(Op::kLess, {a, b}), a, b}) : graph.Apply(op, {a, b}),
             [&](std::size_t row) {
               const auto [p, q] = std::pair(rows[a][row], rows[b][row]);
               return std::array<mpz_class, 4>{p + q, p - q, p * q, std::min(p, q)}.at(kind);
             });
    const Type range = AnyType(Roll(dice_, 4) > 0 ? width_ : 2 + Roll(dice_, 2 * width_));
    roots.push_back(Roll(dice_, 4) > 0 ? Cast(result, range) : result);
    roots.push_back(Note(graph.Overflows(result, range),
                         [&](std::size_t row) { return Bounds::Of(range).Has(rows[result][row]) ? 0 : 1; }));
  }

  Dice dice_;
  const std::uint32_t width_;
};

TEST(Interpreter, WideArithmeticOnNarrowWordsIsExact) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    WideArithmetic work(seed);
    // One root that reads them all puts them in one program.
    work.roots.push_back(work.graph.Pack(work.roots));
    const std::vector<Column> results = ResultsOf(work.graph, work.roots, work.inputs, Timing::kSeen);
    for (std::size_t i = 0; i + 1 < results.size(); ++i) {
      for (std::size_t row = 0; row < results[i].rows(); ++row)
        ASSERT_EQ(NumberAt(results[i], row), work.rows[work.roots[i]][row]) << seed << ": %" << work.roots[i];
    }
  }
}

TEST(Interpreter, ZeroesAMarkedOutputWhoeverSeesTheTime) {
  const SharedProgram program = ProgramOf("input a.x: u8[n]; input a.k: u8; output r = a.x + a.k to a");
  for (const auto& [k, expected] : {std::pair("5", "[255,6]"), std::pair("6", "[0,0]")}) {
    const Values inputs = InputsOf(*program, {{"x", "[250,1]"}, {"k", k}});
    const Computation computation = GraphOf(*program, inputs);
    const NodeId output = computation.graph[computation.outputs[0]].operands[0];
    for (const Timing timing : {Timing::kUnseen, Timing::kSeen})
      EXPECT_EQ(TextOf(ResultsOf(computation.graph, {output}, inputs, timing)[0]), expected);
  }
}

TEST(Interpreter, RoundsAtTheEndsOfAType) {
  const auto rounded = [](const std::string& type, const std::string& value, const std::string& x) {
    return Evaluated(fmt::format("input a.x: {}[n]; output r = to_units({}) to a", type, value), {{"x", x}});
  };
  EXPECT_EQ(rounded("f64", "round(a.x, 0)", "[0.49999999999999994,-2.5,-9223372036854775808,9223372036854774784]"),
            "[0,-3,-9223372036854775808,9223372036854774784]");
  for (const char* const x : {"[9223372036854775808]", "[-9223372036854777856]", "[nan]", "[-inf]"})
    EXPECT_THAT(rounded("f64", "round(a.x, 0)", x), testing::HasSubstr("OVERFLOW")) << x;
  EXPECT_EQ(rounded("i64", "round(from_units(a.x, 1), 0)", "[-9223372036854775808,9223372036854775807,-15]"),
            "[-922337203685477581,922337203685477581,-2]");
  EXPECT_EQ(rounded("u64", "round(from_units(a.x, 1), 0)", "[18446744073709551615]"), "[1844674407370955162]");
  EXPECT_EQ(rounded("i64", "divide(a.x, reverse(a.x), 0)", "[-9223372036854775808,4611686018427387904]"), "[-2,-1]");
}

TEST(Interpreter, DividesAWideValueByAnEvenConstant) {
  EXPECT_EQ(Evaluated("input a.x: u70[n]; output q = a.x / 192 to a; output r = a.x / 96 to a",
                      {{"x", "[1180591620717411303423,383,384]"}}),
            "[6148914691236517205,1,2] [12297829382473034410,3,4]");
}

// A float's sum depends on the shape of the tree, and the interpreter takes 65,536 rows at a time.
TEST(Interpreter, ReducesByTheSameTreeAsAPlan) {
  const SharedProgram program = ProgramOf(R"(
    input a.x: i16[n]; input b.y: i16[n]
    let z = a.x ^ b.y
    output total = sum(z as f32 * 0.37) to a; output top = argmax(z) to a; output low = min(reverse(z)[1:n]) to a)");
  Dice dice(4);
  for (const std::size_t rows : {2, 3, 100, 65'536, 65'537, 140'001}) {
    Values inputs;
    for (int side = 0; side < 2; ++side)
      inputs.emplace_back(RandomColumn(dice, 16, true, rows).As(Signed(16), {}, true));
    const Computation computation = GraphOf(*program, inputs);
    EXPECT_TRUE(Evaluate(computation, inputs) == RunInClear(PlanOf(computation), inputs)) << rows;
  }
}

TEST(Interpreter, HoldsOnlyWhatSeveralValuesNeed) {
  const auto memory = [](const std::string& value, std::uint64_t rows) {
    const Computation computation = GraphAt(
        *ProgramOf("input a.x: f64[n]; var y = a.x; for i in 0..50 { y = y * y + a.x }; output r = " + value + " to a"),
        {rows});
    return InterpreterMemory(computation.graph, {.whole = computation.outputs});
  };
  EXPECT_LT(memory("sum(y)", 50'000'000), 4 * kMiB);
  EXPECT_NEAR(memory("sum(y * reverse(y))", 10'000'000), 80'000'000, 4 * kMiB);
  EXPECT_THAT(ErrorOf([&] { memory("max(y as u4096 + reverse(y as u4096))", 10'000'000); }),
              IsError("BAD_INPUT", "split it"));
}

// Each step's value feeds the next step and its own test for overflow.
TEST(Interpreter, HoldsNoStepOfCheckedArithmetic) {
  const auto memory = [](const std::string& value) {
    const Computation computation = GraphAt(
        *ProgramOf("input a.x: i64[n]; var y = a.x; for i in 0..50 { y = y * 3 / a.x + 1 }; output r = " + value +
                   " to a"),
        {10'000'000});
    std::vector<NodeId> roots = computation.outputs;
    for (NodeId& root : roots) root = computation.graph[root].operands[0];
    return InterpreterMemory(computation.graph, {.whole = roots});
  };
  EXPECT_LT(memory("sum(y)"), 8 * kMiB);
  EXPECT_LT(memory("y"), 2 * 80'000'000 + 8 * kMiB);
}

}  // namespace
}  // namespace duet
