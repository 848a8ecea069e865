#include <algorithm>
#include <array>
#include <utility>

#include "engine/frontend/duet/unroller.h"

namespace duet {
namespace {

constexpr auto kOperators = std::to_array<std::pair<std::string_view, Op>>({{"+", Op::kAdd},
                                                                            {"-", Op::kSubtract},
                                                                            {"*", Op::kMultiply},
                                                                            {"/", Op::kDivide},
                                                                            {"%", Op::kRemainder},
                                                                            {"&", Op::kAnd},
                                                                            {"|", Op::kOr},
                                                                            {"^", Op::kXor},
                                                                            {"and", Op::kAnd},
                                                                            {"or", Op::kOr},
                                                                            {"<<", Op::kShiftLeft},
                                                                            {">>", Op::kShiftRight}});

// Nothing for a comparison.
std::optional<Op> OpOf(std::string_view text) {
  const auto* found = std::ranges::find(kOperators, text, &std::pair<std::string_view, Op>::first);
  return found == kOperators.end() ? std::nullopt : std::optional(found->second);
}

std::size_t BitLength(const mpz_class& number) { return mpz_sizeinbase(number.get_mpz_t(), 2); }

// A divisor is not zero, and an amount is not negative.
mpz_class ExactResult(Op op, const mpz_class& a, const mpz_class& b) {
  const std::uint64_t amount = b > kMaxExactBits ? kMaxExactBits + 1 : b.get_ui();
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSubtract:
      return a - b;
    case Op::kMultiply:
      return a * b;
    case Op::kDivide:
      return a / b;
    case Op::kRemainder:
      return a % b;
    case Op::kAnd:
      return a & b;
    case Op::kOr:
      return a | b;
    case Op::kXor:
      return a ^ b;
    case Op::kShiftLeft:
      return a << amount;
    default:
      return a >> amount;
  }
}

}  // namespace

Unroller::Value Unroller::Unary(const Expression& unary) {
  const Value value = Evaluate(unary.operands[0]);
  if (unary.text == "not")
    return Typed(graph_.Apply(Op::kNot, {NeedBool(value, unary.operands[0].place, "'not'")}), {value});
  const bool negates = unary.text == "-";
  if (value.exact) return Exact(negates ? mpz_class(-*value.exact) : mpz_class(~*value.exact), {value});
  if (negates) NeedNumber(value, unary.place, "'-'");
  return Unified(
      {value}, unary, RowsOf(value), [this, negates, line = unary.place.line](const std::vector<NodeId>& nodes) {
        if (negates && graph_[nodes[0]].type.is_float()) return graph_.Apply(Op::kNegate, nodes);
        return negates ? graph_.Apply(Op::kSubtract, {graph_.Constant(graph_[nodes[0]].type, 0), nodes[0]}, line)
                       : graph_.Apply(Op::kNot, nodes);
      });
}

Unroller::Value Unroller::Binary(const Expression& binary) {
  const Arguments operands = EvaluateAll(binary.operands);
  const std::optional<std::uint64_t> rows = CommonRows(operands, binary.place);
  const std::optional<Op> op = OpOf(binary.text);
  if (!op) return Compare(binary, operands);
  const std::string user = "'" + binary.text + "'";
  const bool is_logical = binary.text == "and" || binary.text == "or";
  for (std::size_t i = 0; i < 2; ++i) {
    if (is_logical) NeedBool(operands[i], binary.operands[i].place, user);
    if (*op >= Op::kAdd) NeedNumber(operands[i], binary.operands[i].place, user);
    if (*op >= Op::kRemainder) NeedInteger(operands[i], binary.operands[i].place, user);
  }
  if (operands[0].exact && operands[1].exact) return ExactBinary(binary, operands);
  if (op == Op::kShiftLeft || op == Op::kShiftRight) {
    const NodeId amount = ShiftAmount(operands[1], binary.operands[1].place);
    const bool takes_type = operands[0].exact && operands[1].is_typed();
    const Value shifted =
        takes_type ? Typed(Convert(operands[0], graph_[amount].type, binary.place), operands) : operands[0];
    Value result = Unified({shifted}, binary, rows,
                           [this, op, amount](const auto& nodes) { return graph_.Apply(*op, {nodes[0], amount}); });
    result.via_var = result.via_var || operands[1].via_var;
    return result;
  }
  const std::uint32_t line = op == Op::kAdd || op == Op::kSubtract || op == Op::kMultiply ? binary.place.line : 0;
  return Unified(operands, binary, rows,
                 [this, op, line](const std::vector<NodeId>& nodes) { return graph_.Apply(*op, nodes, line); });
}

Unroller::Value Unroller::ExactBinary(const Expression& binary, const Arguments& operands) {
  const Op op = OpOf(binary.text).value();
  const mpz_class& a = operands[0].exact.value();
  const mpz_class& b = operands[1].exact.value();
  const auto refuse = [&](std::string_view message) {
    if (!checking() || !(operands[0].varies || operands[1].varies)) Fail(binary.place, message);
    return Exact(1, operands);
  };
  if ((op == Op::kDivide || op == Op::kRemainder) && b == 0) return refuse("this divides by zero");
  if ((op == Op::kShiftLeft || op == Op::kShiftRight) && b < 0) return refuse("a shift's amount cannot be negative");
  mpz_class result = ExactResult(op, a, b);
  graph_.Charge((BitLength(a) + BitLength(b) + BitLength(result)) / 64);
  if (BitLength(result) > kMaxExactBits)
    return refuse(fmt::format("this number has more than the limit of {} bits", kMaxExactBits));
  return Exact(std::move(result), operands);
}

Unroller::Value Unroller::Compare(const Expression& binary, const Arguments& operands) {
  const std::string& text = binary.text;
  const bool is_equality = text == "==" || text == "!=";
  const bool swaps = text == ">" || text == "<=";
  const bool inverts = text == "!=" || text == "<=" || text == ">=";
  const Value& left = operands[swaps ? 1 : 0];
  const Value& right = operands[swaps ? 0 : 1];
  if (left.exact && right.exact) {
    return Typed(
        graph_.Constant(kBool,
                        (is_equality ? *left.exact == *right.exact : *left.exact < *right.exact) != inverts ? 1 : 0),
        operands);
  }
  const std::string user = "'" + text + "'";
  for (std::size_t i = 0; i < 2 && !is_equality; ++i) NeedNumber(operands[i], binary.operands[i].place, user);
  const Type type = SettledType(operands, binary.place, user);
  const std::vector nodes = {Convert(left, type, binary.place), Convert(right, type, binary.place)};
  NodeId result = graph_.Apply(is_equality ? Op::kEqual : Op::kLess, nodes);
  if (inverts) result = graph_.Apply(Op::kNot, {result});
  if (inverts && !is_equality && type.is_float()) {
    // A NaN is in no order, and is the only value that does not equal itself.
    for (const NodeId node : nodes) result = graph_.Apply(Op::kAnd, {result, graph_.Apply(Op::kEqual, {node, node})});
  }
  return Typed(result, operands);
}

NodeId Unroller::ShiftAmount(const Value& amount, Place place) {
  if (amount.exact) {
    if (*amount.exact < 0 && !(checking() && amount.varies)) Fail(place, "a shift's amount cannot be negative");
    return graph_.Constant(Unsigned(32), std::min<mpz_class>(*amount.exact, kMaxIntegerBits));
  }
  if (amount.untyped) return Convert(amount, Unsigned(32), place);
  if (TypeOf(amount).kind != TypeKind::kUnsigned) {
    Fail(place, fmt::format("a shift's amount is unsigned, and this is {}; convert it with 'as u{}'", Describe(amount),
                            TypeOf(amount).width));
  }
  return amount.node;
}

}  // namespace duet
