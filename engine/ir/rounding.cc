#include "engine/ir/rounding.h"

#include <algorithm>

#include "engine/ir/bounds.h"
#include "engine/values/notations.h"

namespace duet {
namespace {

// In a type that holds the product.
NodeId TimesPowerOfTen(Graph& graph, NodeId value, int digits) {
  if (digits <= 0) return value;
  const mpz_class factor = PowerOfTen(digits);
  const Type type = (Bounds::Of(graph[value].type, graph[value].bits) * Bounds{1, factor}).type(WidthOf(factor) + 1);
  const NodeId wide = graph.Cast(value, type);
  return graph.Apply(Op::kMultiply, {wide, graph.Constant(type, factor)});
}

bool MayBeNegative(const GraphNode& node) { return node.type.is_signed() && node.bits == node.type.width; }

NodeId MagnitudeOf(Graph& graph, NodeId value) {
  const Type type = Unsigned(std::max(graph[value].bits, 1U));
  return graph.Cast(MayBeNegative(graph[value]) ? graph.Apply(Op::kAbs, {value}) : value, type);
}

NodeId IsNegative(Graph& graph, NodeId value) {
  if (!MayBeNegative(graph[value])) return graph.Constant(kBool, 0);
  return graph.Apply(Op::kLess, {value, graph.Constant(graph[value].type, 0)});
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
  return graph.Cast(TimesPowerOfTen(graph, value, digits), type, line);
}

// It divides magnitudes, whose high bits are known to be zero, and adds half the divisor first.
NodeId RoundedQuotient(Graph& graph, NodeId dividend, NodeId divisor, int digits, Type type, std::uint32_t line) {
  const WrappingScope checked(graph, false);
  NodeId above = TimesPowerOfTen(graph, MagnitudeOf(graph, dividend), digits);
  NodeId below = TimesPowerOfTen(graph, MagnitudeOf(graph, divisor), -digits);
  const Type wide = Unsigned(std::max(graph[above].bits, graph[below].bits) + 1);
  above = graph.Cast(above, wide);
  below = graph.Cast(below, wide);
  const NodeId half = graph.Apply(Op::kShiftRight, {below, graph.Constant(Unsigned(1), 1)});
  const NodeId quotient = graph.Apply(Op::kDivide, {graph.Apply(Op::kAdd, {above, half}), below}, line);
  if (!MayBeNegative(graph[dividend]) && !MayBeNegative(graph[divisor])) return graph.Cast(quotient, type, line);

  const NodeId positive = graph.Cast(quotient, Signed(wide.width + 1));
  const NodeId negative = graph.Apply(Op::kSubtract, {graph.Constant(graph[positive].type, 0), positive});
  NodeId is_negative = graph.Apply(Op::kXor, {IsNegative(graph, dividend), IsNegative(graph, divisor)});
  // A marked condition hides the marks of what it selects, so it is made to carry a division by zero itself.
  if (graph[divisor].op != Op::kConstant)
    is_negative = graph.Apply(Op::kAnd, {is_negative, graph.Apply(Op::kLess, {graph.Constant(wide, 0), quotient})});
  return graph.Cast(graph.Apply(Op::kSelect, {is_negative, negative, positive}), type, line);
}

// Twice the value, toward zero, still tells whether its fraction reaches a half. A cast gives the nearest value that
// its type holds, so one to a type with bits to spare leaves a float that is too large out of range.
NodeId RoundedFloat(Graph& graph, NodeId value, std::uint32_t places, Type type, std::uint32_t line) {
  const WrappingScope checked(graph, false);
  const NodeId factor = graph.Constant(kF64, ParseFloat(fmt::format("2e{}", places), kF64));
  const NodeId twice = graph.Apply(Op::kMultiply, {graph.Cast(value, kF64), factor});
  const Type roomy = Signed(type.width + 3);
  const NodeId whole = graph.Apply(Op::kSelect, {graph.Apply(Op::kEqual, {twice, twice}), graph.Cast(twice, roomy),
                                                 graph.Constant(roomy, Bounds::Of(roomy).high)});
  return RoundedQuotient(graph, whole, graph.Constant(Unsigned(2), 2), 0, type, line);
}

}  // namespace duet
