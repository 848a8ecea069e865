// The interpreter against each operation's gates, and against a plan's trees and networks.
#include "engine/ir/interpreter.h"

#include <gmock/gmock.h>

#include <bit>
#include <cfloat>
#include <cmath>

#include "engine/ir/gates.h"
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

// `make` adds one operation on inputs of these types.
void ExpectAsItsGates(const std::vector<Type>& types,
                      const std::function<NodeId(Graph&, const std::vector<NodeId>&)>& make) {
  Dice dice(types[0].width + types.back().width);
  Computation computation;
  Values inputs;
  std::vector<NodeId> operands;
  for (const Type type : types) {
    operands.push_back(computation.graph.Input(operands.size(), type, Owner::kPublic, kRowsCompared, type.width));
    Column& column = inputs.emplace_back(Column(type, {}, true, kRowsCompared)).value();
    for (std::size_t row = 0; row < kRowsCompared; ++row)
      mpz_export(&column.bytes()[row * column.stride()], nullptr, -1, 1, 0, 0, EdgeValue(dice, type).get_mpz_t());
  }
  const NodeId id = make(computation.graph, operands);
  computation.AddOutput(id);
  const GraphNode& node = computation.graph[id];
  if (node.op == Op::kInput) return;
  const Column result = Evaluate(computation, inputs)[0].value();
  ASSERT_TRUE(result.IsCanonical());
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
  for (const std::uint32_t width : {1, 7, 8, 16, 24, 32, 33, 64, 65, 128, 129})
    types.insert(types.end(), {Unsigned(width), Signed(std::max(width, 2U))});
  return types;
}

TEST(Interpreter, IntegerOperationsGiveTheBitsOfTheirGates) {
  for (const Type type : IntegerTypes()) {
    for (const Op op : {Op::kNot, Op::kAbs, Op::kPopcount, Op::kHighestBit}) ExpectAsItsGates(op, {type});
    for (const Op op : {Op::kAnd, Op::kOr, Op::kXor, Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kDivide,
                        Op::kRemainder, Op::kEqual, Op::kLess})
      ExpectAsItsGates(op, {type, type});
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

TEST(Interpreter, APartysOwnDivisionsAndRootsRunAsGatesInAJob) {
  const std::string body = R"(
    input a.x: i64[n]; input a.y: i64[n]
    output q = a.x / a.y to b; output r = a.x % a.y to b; output f = sqrt(a.x as f64) / a.y as f64 to b)";
  const Graph graph = GraphAt(*ProgramOf(body), {2}).graph;
  int as_gates = 0;
  for (const GraphNode& node : graph.nodes()) {
    if (!IsRowByRow(node.op)) continue;
    EXPECT_FALSE(WordCallsFor(graph, node, Timing::kUnseen).empty());
    as_gates += WordCallsFor(graph, node, Timing::kSeen).empty() ? 1 : 0;
  }
  EXPECT_EQ(as_gates, 4);
  EXPECT_EQ(Evaluated(body, {{"x", "[9,49]"}, {"y", "[2,-7]"}}), "[4,-7] [1,0] [1.5,-1]");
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

}  // namespace
}  // namespace duet
