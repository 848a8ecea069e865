#include "engine/frontend/duet/operators.h"

#include <algorithm>
#include <array>
#include <utility>

namespace duet::language {
namespace {

// What an operator asks of its operands. The graph refuses bitwise operations on a type that has none.
enum class Takes : std::uint8_t { kBits, kBools, kNumbers, kIntegers };

struct BinaryOperator {
  std::string_view text;
  Op op;
  Takes takes;
};

// Every binary operator that is no comparison.
constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({
    {"+", Op::kAdd, Takes::kNumbers},
    {"-", Op::kSubtract, Takes::kNumbers},
    {"*", Op::kMultiply, Takes::kNumbers},
    {"/", Op::kDivide, Takes::kNumbers},
    {"%", Op::kRemainder, Takes::kIntegers},
    {"&", Op::kAnd, Takes::kBits},
    {"|", Op::kOr, Takes::kBits},
    {"^", Op::kXor, Takes::kBits},
    {"and", Op::kAnd, Takes::kBools},
    {"or", Op::kOr, Takes::kBools},
    {"<<", Op::kShiftLeft, Takes::kIntegers},
    {">>", Op::kShiftRight, Takes::kIntegers},
});

std::size_t BitLength(const mpz_class& number) { return mpz_sizeinbase(number.get_mpz_t(), 2); }

// A divisor must not be zero, and a shift's amount must not be negative.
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

Value Operators::Unary(const Expression& unary, const Value& operand) {
  if (unary.text == "not")
    return Typed(graph_.Apply(Op::kNot, {types_.NeedBool(operand, unary.operands[0].place, "'not'")}), {operand});
  const bool negates = unary.text == "-";
  if (operand.exact) return Exact(negates ? mpz_class(-*operand.exact) : mpz_class(~*operand.exact), {operand});
  if (negates) types_.NeedNumber(operand, unary.place, "'-'");
  const auto apply = [this, negates, line = unary.place.line](const std::vector<NodeId>& nodes) {
    const Type type = graph_[nodes[0]].type;
    if (!negates) return graph_.Apply(Op::kNot, nodes);
    if (type.is_float()) return graph_.Apply(Op::kNegate, nodes);
    return graph_.Apply(Op::kSubtract, {graph_.Constant(type, 0), nodes[0]}, line);
  };
  return conversions_.Unified({operand}, unary, types_.RowsOf(operand), apply);
}

Value Operators::Binary(const Expression& binary, const Arguments& operands) {
  const std::optional<std::uint64_t> rows = types_.CommonRows(operands, binary.place);
  const auto* found = std::ranges::find(kBinaryOperators, binary.text, &BinaryOperator::text);
  if (found == kBinaryOperators.end()) return Compare(binary, operands);
  const std::string user = "'" + binary.text + "'";
  for (std::size_t i = 0; i < 2; ++i) {
    if (found->takes == Takes::kBools) types_.NeedBool(operands[i], binary.operands[i].place, user);
    if (found->takes == Takes::kNumbers) types_.NeedNumber(operands[i], binary.operands[i].place, user);
    if (found->takes == Takes::kIntegers) types_.NeedInteger(operands[i], binary.operands[i].place, user);
  }
  const Op op = found->op;
  if (operands[0].exact && operands[1].exact) return OnExactIntegers(binary, operands, op);
  if (op == Op::kShiftLeft || op == Op::kShiftRight) return Shift(binary, operands, op, rows);
  const std::uint32_t line = op == Op::kAdd || op == Op::kSubtract || op == Op::kMultiply ? binary.place.line : 0;
  return conversions_.Unified(operands, binary, rows, [this, op, line](const std::vector<NodeId>& nodes) {
    return graph_.Apply(op, nodes, line);
  });
}

Value Operators::OnExactIntegers(const Expression& binary, const Arguments& operands, Op op) {
  const mpz_class& a = operands[0].exact.value();
  const mpz_class& b = operands[1].exact.value();
  const auto refuse = [&](std::string_view message) {
    if (!operands[0].is_stand_in && !operands[1].is_stand_in) errors_.Fail(binary.place, message);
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

Value Operators::Shift(const Expression& binary, const Arguments& operands, Op op, std::optional<std::uint64_t> rows) {
  const NodeId amount = ShiftAmount(operands[1], binary.operands[1].place);
  const bool takes_type = operands[0].exact && operands[1].is_typed();
  const Value shifted =
      takes_type ? Typed(conversions_.Convert(operands[0], graph_[amount].type, binary.place), operands) : operands[0];
  Value result = conversions_.Unified(
      {shifted}, binary, rows, [this, op, amount](const auto& nodes) { return graph_.Apply(op, {nodes[0], amount}); });
  result.owner_varies = result.owner_varies || operands[1].owner_varies;
  return result;
}

Value Operators::Compare(const Expression& binary, const Arguments& operands) {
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
  for (std::size_t i = 0; i < 2 && !is_equality; ++i) types_.NeedNumber(operands[i], binary.operands[i].place, user);
  const Type type = types_.SettledType(operands, binary.place, user);
  const std::vector nodes = {conversions_.Convert(left, type, binary.place),
                             conversions_.Convert(right, type, binary.place)};
  NodeId result = graph_.Apply(is_equality ? Op::kEqual : Op::kLess, nodes);
  if (inverts) result = graph_.Apply(Op::kNot, {result});
  if (inverts && !is_equality && type.is_float()) {
    // A NaN is in no order, and is the only value that does not equal itself.
    for (const NodeId node : nodes) result = graph_.Apply(Op::kAnd, {result, graph_.Apply(Op::kEqual, {node, node})});
  }
  return Typed(result, operands);
}

NodeId Operators::ShiftAmount(const Value& amount, Place place) {
  if (amount.exact) {
    if (*amount.exact < 0 && !amount.is_stand_in) errors_.Fail(place, "a shift's amount cannot be negative");
    return graph_.Constant(Unsigned(32), std::min<mpz_class>(*amount.exact, kMaxIntegerBits));
  }
  if (amount.untyped) return conversions_.Convert(amount, Unsigned(32), place);
  if (types_.TypeOf(amount).kind != TypeKind::kUnsigned) {
    errors_.Fail(place, fmt::format("a shift's amount is unsigned, and this is {}; convert it with 'as u{}'",
                                    types_.Describe(amount), types_.TypeOf(amount).width));
  }
  return amount.node;
}

}  // namespace duet::language
