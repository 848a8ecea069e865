#include "engine/ir/rounding.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "engine/ir/bounds.h"
#include "engine/values/notations.h"

namespace duet {
namespace {

// A node, and the least and the greatest value that it can have.
struct Bounded {
  NodeId node;
  Bounds bounds;
};

Bounded Narrowed(Graph& graph, NodeId value, const Bounds& bounds) {
  return {graph.Cast(value, bounds.type()), bounds};
}

Bounded BoundedBy(const Graph& graph, NodeId value) {
  const GraphNode& node = graph[value];
  return {value, node.op == Op::kConstant ? Bounds{node.number(), node.number()} : Bounds::Of(node.type, node.bits)};
}

// In a type that holds the product.
Bounded TimesPowerOfTen(Graph& graph, const Bounded& value, int digits) {
  if (digits <= 0) return value;
  const mpz_class factor = PowerOfTen(digits);
  const Bounds bounds = value.bounds * Bounds{factor, factor};
  const Type type = bounds.type(WidthOf(factor) + 1);
  const NodeId wide = graph.Cast(value.node, type);
  return {graph.Apply(Op::kMultiply, {wide, graph.Constant(type, factor)}), bounds};
}

Bounded MagnitudeOf(Graph& graph, const Bounded& value) {
  const NodeId magnitude = value.bounds.low < 0 ? graph.Apply(Op::kAbs, {value.node}) : value.node;
  return Narrowed(graph, magnitude, {0, value.bounds.size()});
}

NodeId IsNegative(Graph& graph, const Bounded& value) {
  if (value.bounds.low >= 0) return graph.Constant(kBool, 0);
  return graph.Apply(Op::kLess, {value.node, graph.Constant(graph[value.node].type, 0)});
}

NodeId Halved(Graph& graph, NodeId magnitude) {
  return graph.Field(magnitude, 1, Unsigned(graph[magnitude].type.width - 1));
}

NodeId WithSign(Graph& graph, NodeId magnitude, NodeId is_negative) {
  const NodeId positive = graph.Cast(magnitude, Signed(std::max(graph[magnitude].bits, 1U) + 1));
  const NodeId negative = graph.Apply(Op::kSubtract, {graph.Constant(graph[positive].type, 0), positive});
  return graph.Apply(Op::kSelect, {is_negative, negative, positive});
}

}  // namespace

mpz_class PowerOfTen(std::uint32_t exponent) {
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), 10, exponent);
  return power;
}

NodeId Rescaled(Graph& graph, NodeId value, int digits, Type type, std::uint32_t line) {
  if (digits < 0) return RoundedQuotient(graph, value, graph.Constant(Unsigned(1), 1), digits, type, line);
  const WrappingScope checked(graph, false);
  return graph.Cast(TimesPowerOfTen(graph, BoundedBy(graph, value), digits).node, type, line);
}

// It divides magnitudes, whose high bits are known to be zero, and adds half the divisor first.
NodeId RoundedQuotient(Graph& graph, NodeId dividend, NodeId divisor, int digits, Type type, std::uint32_t line) {
  const WrappingScope checked(graph, false);
  const auto [x, y] = std::pair(BoundedBy(graph, dividend), BoundedBy(graph, divisor));
  const Bounded above = TimesPowerOfTen(graph, MagnitudeOf(graph, x), digits);
  const Bounded below = TimesPowerOfTen(graph, MagnitudeOf(graph, y), -digits);
  const Type wide = Unsigned(std::max({WidthOf(above.bounds.high + below.bounds.high / 2), below.bounds.bits(), 2U}));
  const NodeId wide_above = graph.Cast(above.node, wide);
  const NodeId wide_below = graph.Cast(below.node, wide);
  const NodeId raised = graph.Apply(Op::kAdd, {wide_above, graph.Cast(Halved(graph, wide_below), wide)});
  const NodeId quotient = graph.Apply(Op::kDivide, {raised, wide_below}, line);
  if (x.bounds.low >= 0 && y.bounds.low >= 0) return graph.Cast(quotient, type, line);

  NodeId is_negative = graph.Apply(Op::kXor, {IsNegative(graph, x), IsNegative(graph, y)});
  // A marked condition hides the marks of what it selects, so it is made to carry a division by zero itself.
  if (graph[divisor].op != Op::kConstant)
    is_negative = graph.Apply(Op::kAnd, {is_negative, graph.Apply(Op::kLess, {graph.Constant(wide, 0), quotient})});
  return graph.Cast(WithSign(graph, quotient, is_negative), type, line);
}

// Twice the magnitude, toward zero, still tells whether its fraction reaches a half. Below `limit`, the cast of that
// rounds to the right magnitude even where it saturates.
NodeId RoundedFloat(Graph& graph, NodeId value, std::uint32_t places, Type type, std::uint32_t line) {
  const WrappingScope checked(graph, false);
  const auto constant = [&](const std::string& text) { return graph.Constant(kF64, ParseFloat(text, kF64)); };
  const NodeId factor = constant(fmt::format("2e{}", places));
  const NodeId twice = graph.Apply(Op::kMultiply, {graph.Cast(value, kF64), factor});
  const NodeId size = graph.Apply(Op::kAbs, {twice});
  const Type word = Unsigned(type.width + (type.is_signed() ? 0 : 1));
  const mpz_class power = mpz_class(1) << word.width;
  const mpz_class limit = power + std::max<mpz_class>(power >> (std::numeric_limits<double>::digits - 1), 1);
  const NodeId whole = graph.Cast(size, word);
  const NodeId halves = graph.Cast(Halved(graph, whole), word);
  const NodeId nearest = graph.Apply(Op::kAdd, {halves, graph.Apply(Op::kAnd, {whole, graph.Constant(word, 1)})});
  const NodeId may_fit = graph.Apply(Op::kLess, {size, constant(limit.get_str())});
  const NodeId magnitude = graph.Apply(Op::kSelect, {may_fit, nearest, graph.Constant(word, power - 1)});
  return graph.Cast(WithSign(graph, magnitude, graph.Apply(Op::kLess, {twice, constant("0")})), type, line);
}

// Raised by a multiple of the divisor until it is not negative, the value divides downward.
NodeId FloorQuotient(Graph& graph, NodeId value, const Bounds& bounds, const mpz_class& divisor) {
  const WrappingScope checked(graph, false);
  const mpz_class steps = bounds.low < 0 ? mpz_class((divisor - 1 - bounds.low) / divisor) : mpz_class(0);
  const mpz_class highest = bounds.high + steps * divisor;
  const Type wide = Unsigned(std::max(WidthOf(highest), WidthOf(divisor)));
  const NodeId wide_value = graph.Cast(value, wide);
  const NodeId raised = graph.Apply(Op::kAdd, {wide_value, graph.Constant(wide, steps * divisor)});
  const NodeId quotient = graph.Apply(Op::kDivide, {raised, graph.Constant(wide, divisor)});
  const Type roomy = Signed(WidthOf(std::max<mpz_class>(highest / divisor, steps)) + 1);
  const NodeId narrow = graph.Cast(quotient, roomy);
  return graph.Apply(Op::kSubtract, {narrow, graph.Constant(roomy, steps)});
}

NodeId FloatOfUnits(Graph& graph, NodeId value, std::uint32_t places) {
  const NodeId units = graph.Cast(value, kF64);
  if (places == 0) return units;
  return graph.Apply(Op::kDivide, {units, graph.Constant(kF64, ParseFloat(fmt::format("1e{}", places), kF64))});
}

}  // namespace duet
