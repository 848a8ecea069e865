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
  scales_.NeedNoTimestamp(operand, unary.place, "'" + unary.text + "'");
  const auto apply = [this, negates, line = unary.place.line](const std::vector<NodeId>& nodes) {
    const Type type = graph_[nodes[0]].type;
    if (!negates) return graph_.Apply(Op::kNot, nodes);
    if (type.is_float()) return graph_.Apply(Op::kNegate, nodes);
    return graph_.Apply(Op::kSubtract, {graph_.Constant(type, 0), nodes[0]}, line);
  };
  Value result = conversions_.Alike({operand}, unary, types_.RowsOf(operand), apply);
  result.scale.fits_any = result.scale.fits_any && negates;
  return result;
}

Value Operators::Binary(const Expression& binary, const Arguments& operands) {
  const std::optional<std::uint64_t> rows = types_.CommonRows(operands, binary.place);
  const auto* found = std::ranges::find(kBinaryOperators, binary.text, &BinaryOperator::text);
  if (found == kBinaryOperators.end()) return Compare(binary, operands);
  const std::string user = "'" + binary.text + "'";
  for (std::size_t i = 0; i < 2; ++i) {
    if (found->takes == Takes::kBools) types_.NeedBool(operands[i], binary.operands[i].place, user);
    if (found->takes == Takes::kNumbers) types_.NeedNumber(operands[i], binary.operands[i].place, user);
    // A literal with a point may be a decimal, as in amount % 0.05.
    if (found->takes == Takes::kIntegers && (found->op != Op::kRemainder || operands[i].is_typed()))
      types_.NeedInteger(operands[i], binary.operands[i].place, user);
    if (found->op != Op::kAdd && found->op != Op::kSubtract)
      scales_.NeedNoTimestamp(operands[i], binary.operands[i].place, user);
  }
  const Op op = found->op;
  if (operands[0].exact && operands[1].exact) return OnExactIntegers(binary, operands, op);
  if (op == Op::kShiftLeft || op == Op::kShiftRight) return Shift(binary, operands, op, rows);
  // A mask such as 1 is no amount, so writing it with a point would be the wrong edit.
  for (std::size_t i = 0; i < 2 && found->takes == Takes::kBits; ++i) {
    if (const Scale other = scales_.Of(operands[1 - i]); other.is_whole() && !other.fits_any)
      scales_.NeedUnits(operands[i], binary.operands[i].place, user);
  }
  const std::uint32_t line = found->takes == Takes::kNumbers || op == Op::kRemainder ? binary.place.line : 0;
  const auto make = [this, op, line](const std::vector<NodeId>& nodes) { return graph_.Apply(op, nodes, line); };
  if (op == Op::kAdd || op == Op::kSubtract) return SumOrDifference(binary, operands, make);
  if (op == Op::kDivide) return Quotient(binary, operands, make);
  if (op != Op::kMultiply) return conversions_.Alike(operands, binary, rows, make);
  return Scaled(conversions_.Unified(operands, binary, rows, make),
                scales_.OfProduct(operands[0], operands[1], binary.place));
}

// Two timestamps differ by some seconds, and a timestamp and some seconds make another.
Value Operators::SumOrDifference(const Expression& binary, Arguments operands, const Conversions::Make& make) {
  const auto [left, right] = std::pair(scales_.Of(operands[0]), scales_.Of(operands[1]));
  const bool subtracts = binary.text == "-";
  if (right.is_timestamp() && left.is_timestamp() != subtracts)
    scales_.NeedNoTimestamp(operands[1], binary.operands[1].place,
                            subtracts ? "taking it from a number" : "adding two");
  if (left.is_timestamp() && right.is_timestamp() && left != right)
    scales_.FailMixing(operands[1], left, binary.place, "'-'");
  for (Value& operand : operands) operand.scale.clock = Scale::Clock::kNone;
  Value result = conversions_.Alike(operands, binary, types_.CommonRows(operands, binary.place), make);
  if (left.is_timestamp() != right.is_timestamp()) result.scale.clock = std::max(left.clock, right.clock);
  return result;
}

// Under wrap, even zero over zero is no zero, so the result has a scale of its own.
Value Operators::Quotient(const Expression& binary, const Arguments& operands, const Conversions::Make& make) {
  const auto in_integers = [this, make, dividend = scales_.Of(operands[0]), divisor = scales_.Of(operands[1]),
                            place = binary.place](const std::vector<NodeId>& nodes) {
    if (!divisor.is_whole() && !graph_[nodes[0]].type.is_float()) {
      const auto units = [&](std::string_view name, Scale scale) {
        const std::uint32_t most = std::max(dividend.places, divisor.places);
        return scale.places == most ? std::string(name) : fmt::format("round({}, {})", name, most);
      };
      errors_.Fail(place, fmt::format("'/' would drop places when it divides by a decimal; write divide(a, b, K) for a "
                                      "quotient with K places, or to_units({}) / to_units({}) for how many whole times "
                                      "b goes into a",
                                      units("a", dividend), units("b", divisor)));
    }
    return make(nodes);
  };
  Scale scale = scales_.Of(operands[0]);
  scale.fits_any = scale.fits_any && !graph_.is_wrapping();
  return Scaled(conversions_.Unified(operands, binary, types_.CommonRows(operands, binary.place), in_integers), scale);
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
  Value result = conversions_.Alike(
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
  if (is_equality) RefuseEmptyStrings(binary, operands);
  const Scale scale = scales_.Common(operands);
  const std::vector nodes = {conversions_.Convert(left, type, scale, binary.place, user),
                             conversions_.Convert(right, type, scale, binary.place, user)};
  NodeId result = graph_.Apply(is_equality ? Op::kEqual : Op::kLess, nodes);
  for (const Value& operand : operands) {
    if (operand.present && type.is_text()) result = graph_.Apply(Op::kAnd, {result, *operand.present});
  }
  if (inverts) result = graph_.Apply(Op::kNot, {result});
  if (inverts && !is_equality && type.is_float()) {
    // A NaN is in no order, and is the only value that does not equal itself.
    for (const NodeId node : nodes) result = graph_.Apply(Op::kAnd, {result, graph_.Apply(Op::kEqual, {node, node})});
  }
  return Typed(result, operands);
}

void Operators::RefuseEmptyStrings(const Expression& binary, const Arguments& operands) const {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].untyped && operands[i].untyped->characters == 0U) {
      errors_.Fail(binary.operands[i].place,
                   "no input is ever an empty text, since a blank is a missing value; declare the input optional, and "
                   "test present(x)");
    }
  }
}

NodeId Operators::ShiftAmount(const Value& amount, Place place) {
  scales_.NeedWhole(amount, place, "a shift's amount");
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
