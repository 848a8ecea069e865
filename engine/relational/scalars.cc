#include "engine/relational/scalars.h"

#include <algorithm>
#include <array>

#include "engine/relational/scalar_dates.h"
#include "engine/relational/scalar_floats.h"
#include "engine/relational/scalar_logic.h"
#include "engine/relational/scalar_numbers.h"

namespace duet::relational {
namespace {

bool IsMoment(SqlType type) { return type.kind == SqlType::Kind::kDate || type.is_timestamp(); }

NodeId CastOperand(Checks& checks, const Operand& x, SqlType type) {
  Builder& builder = checks.builder();
  if (x.type == type) return x.node;
  if (x.type.is_float() || type.is_float()) return ConvertFloat(checks, x, type);
  if (x.type.is_exact_number() && type.is_exact_number()) return ExactAs(checks, x, type);
  if (IsMoment(x.type) && IsMoment(type)) return ConvertTime(checks, x, type);
  if (x.type.kind == type.kind) return x.node;
  if (x.type.kind == SqlType::Kind::kBoolean && type.is_integer()) return builder.Cast(x.node, Unsigned(1));
  if (x.type.is_integer() && type.kind == SqlType::Kind::kBoolean)
    return builder.Not(builder.Compare(Op::kEqual, x.node, builder.Integer(0)));
  throw InternalError("{} does not convert to {}", x.type.name(), type.name());
}

NodeId Calculate(Checks& checks, const ExpressionNode& call, const std::vector<Operand>& operands) {
  const Operand& x = operands.at(0);
  switch (call.function) {
    case Function::kNot:
      return checks.builder().Not(x.node);
    case Function::kCast:
      return CastOperand(checks, x, call.type);
    case Function::kAddMonths:
      return WithMonthsAdded(checks, x, call.number, call.type);
    case Function::kExtract:
      return CastOperand(checks, Extracted(checks.builder(), x, call.text), call.type);
    case Function::kDateTrunc:
      return TruncatedTo(checks, x, call.text, call.type);
    default:
      if (!call.type.is_float()) return ExactArithmetic(checks, call, operands);
      const NodeId first = CastOperand(checks, x, call.type);
      return FloatArithmetic(checks, call.function, first, CastOperand(checks, operands.back(), call.type));
  }
}

NodeId Compared(Builder& builder, Function function, const Operand& x, const Operand& y) {
  if (function == Function::kLess) return CompareOperands(builder, Op::kLess, x, y);
  if (function == Function::kLessOrEqual) return builder.Not(CompareOperands(builder, Op::kLess, y, x));
  const NodeId is_equal = CompareOperands(builder, Op::kEqual, x, y);
  return function == Function::kNotEqual ? builder.Not(is_equal) : is_equal;
}

Value WithoutNeedlessPresence(const Builder& builder, Value value) {
  if (value.present && builder.Is(*value.present, 1)) value.present.reset();
  return value;
}

}  // namespace

Value Scalars::Lower(const Expression& expression, KnownValues& known) {
  if (const auto found = known.find(expression); found != known.end()) return found->second;
  const Value value = WithoutNeedlessPresence(builder_, Compute(expression, known));
  known.emplace(expression, value);
  return value;
}

Value Scalars::Converted(Value value, SqlType from, SqlType to, std::uint32_t line) {
  if (from == to) return value;
  return WithoutNeedlessPresence(
      builder_, Strict({value}, line, [&](Checks& checks) { return CastOperand(checks, {value.node, from}, to); }));
}

Value Scalars::Strict(const std::vector<Value>& operands, std::uint32_t line,
                      const std::function<NodeId(Checks&)>& compute) {
  Checks checks(builder_, MayRaise(line));
  const NodeId node = compute(checks);
  NodeId present = builder_.Bool(true);
  MarkFlags marks;
  for (const Value& operand : operands) {
    // PostgreSQL does not evaluate the other operands of one that is a constant NULL.
    if (builder_.Is(builder_.Present(operand), 0) && operand.marks.empty())
      return {.node = builder_.ZeroLike(node), .present = operand.present};
    present = builder_.And(present, builder_.Present(operand));
    marks.Add(builder_.graph(), operand.marks);
  }
  return {.node = node,
          .present = present,
          .marks = marks.Steering(builder_.graph(), builder_.MarksWhere(present, checks.marks()))};
}

std::vector<Value> Scalars::OperandsOf(const Expression& call, KnownValues& known) {
  std::vector<Value> values;
  for (const Expression& operand : call->operands) values.push_back(Lower(operand, known));
  return values;
}

Value Scalars::LowerAs(const Expression& expression, SqlType type, KnownValues& known) {
  if (IsConstant(expression) && expression->is_null) return Lower(NullOf(type), known);
  return Converted(Lower(expression, known), expression->type, type, expression->line);
}

Value Scalars::Compute(const Expression& expression, KnownValues& known) {
  switch (expression->function) {
    case Function::kColumn:
      throw InternalError("column {} is not among those of the row", expression->column);
    case Function::kConstant:
      return ConstantOf(*expression);
    case Function::kScalar:
      return context_.scalar(expression);
    case Function::kAnd:
      return Conjunction(builder_, OperandsOf(expression, known));
    case Function::kOr:
      return Disjunction(builder_, OperandsOf(expression, known));
    case Function::kIsNull: {
      const Value value = Lower(expression[0], known);
      return {.node = builder_.Not(builder_.Present(value)), .marks = value.marks};
    }
    case Function::kEqual:
    case Function::kNotEqual:
    case Function::kLess:
    case Function::kLessOrEqual:
      return Comparison(expression, known);
    case Function::kNotDistinct:
      return NotDistinct(expression, known);
    case Function::kCase:
    case Function::kCoalesce:
    case Function::kLeast:
    case Function::kGreatest:
      return Choice(expression, known);
    case Function::kFailIf:
      return FailingIf(expression, known);
    default:
      return Calculation(expression, known);
  }
}

Value Scalars::ConstantOf(const ExpressionNode& constant) {
  const mpz_class number = constant.is_null ? 0 : constant.number;
  const SqlType type = constant.type;
  if (type.is_text() && !constant.is_null) throw InternalError("a text is left in an expression");
  const NodeId node = type.is_float()                        ? builder_.Constant(FloatTypeOf(type), number)
                      : type.kind == SqlType::Kind::kBoolean ? builder_.Bool(number != 0)
                      : type.kind == SqlType::Kind::kHash || type.is_text() ? builder_.Constant(kText, number)
                                                                            : builder_.Integer(number);
  return {.node = node, .present = builder_.Bool(!constant.is_null)};
}

Value Scalars::Choice(const Expression& call, KnownValues& known) {
  const Expressions& operands = call->operands;
  Value result = LowerAs(operands.back(), call->type, known);
  for (std::size_t i = operands.size() - 1; i-- > 0;) {
    const Value value = LowerAs(operands[i], call->type, known);
    if (call->function == Function::kCase) {
      result = Chosen(builder_, Lower(operands[--i], known), value, result);
    } else if (call->function == Function::kCoalesce) {
      result = Coalesced(builder_, value, result);
    } else {
      result = (call->function == Function::kLeast ? LesserOf : GreaterOf)(builder_, value, result, call->type);
    }
  }
  return result;
}

Value Scalars::FailingIf(const Expression& call, KnownValues& known) {
  const Value condition = Lower(call[0], known);
  Value value = LowerAs(call[1], call->type, known);
  if (MayRaise(call->line))
    value.marks.Add(builder_.graph(), static_cast<Mark>(call->number.get_ui()), builder_.IsTrue(condition));
  value.marks = condition.marks.Steering(builder_.graph(), value.marks);
  return value;
}

Value Scalars::Comparison(const Expression& call, KnownValues& known) {
  // A quotient by a count is compared by multiplying out. A value with as many places may be such a quotient that was
  // rounded, which must stay equal to it.
  const std::size_t finer = call[0]->type.scale > call[1]->type.scale ? 0 : 1;
  const Expression& other = call[1 - finer];
  const std::optional<Fraction> fraction =
      call[finer]->type.scale > other->type.scale ? FractionOf(call[finer], known) : std::nullopt;
  const bool multiplies = fraction && builder_.BoundsOf(fraction->divisor.node).low >= 0;
  std::vector<Value> values(2);
  values[finer] = multiplies ? fraction->dividend : Lower(call[finer], known);
  values[1 - finer] = Lower(other, known);
  return Strict(values, call->line, [&](Checks& /*checks*/) {
    std::array<Operand, 2> sides = {Operand{values[0].node, call[0]->type}, Operand{values[1].node, call[1]->type}};
    if (multiplies) {
      sides.at(finer).type = fraction->type;
      sides.at(1 - finer) = {builder_.Exact(Op::kMultiply, values[1 - finer].node, fraction->divisor.node),
                             NumericType(other->type.scale + fraction->divisor.type.scale)};
    }
    return Compared(builder_, call->function, sides[0], sides[1]);
  });
}

Value Scalars::NotDistinct(const Expression& call, KnownValues& known) {
  const std::vector<Value> values = OperandsOf(call, known);
  const NodeId is_equal =
      CompareOperands(builder_, Op::kEqual, {values[0].node, call[0]->type}, {values[1].node, call[1]->type});
  const NodeId has_second = builder_.Present(values[1]);
  const NodeId is_second_equal = builder_.And(has_second, is_equal);
  const NodeId lacks_second = builder_.Not(has_second);
  Value same{.node = builder_.Select(builder_.Present(values[0]), is_second_equal, lacks_second)};
  for (const Value& value : values) same.marks.Add(builder_.graph(), value.marks);
  return same;
}

Value Scalars::Calculation(const Expression& call, KnownValues& known) {
  const bool rounds = call->function == Function::kRound || call->function == Function::kCast;
  if (const auto fraction = rounds && call->type.is_exact_number() ? FractionOf(call[0], known) : std::nullopt) {
    return Strict({fraction->dividend}, call->line, [&](Checks& checks) {
      return RoundedQuotientAs(checks, {fraction->dividend.node, fraction->type}, fraction->divisor,
                               call->function == Function::kRound ? call->number : call->type.scale, call->type);
    });
  }
  const std::vector<Value> values = OperandsOf(call, known);
  std::vector<Operand> operands;
  operands.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) operands.push_back({values[i].node, call[i]->type});
  return Strict(values, call->line, [&](Checks& checks) { return Calculate(checks, *call, operands); });
}

// The operands of a quotient that is known may not be.
std::optional<Scalars::Fraction> Scalars::FractionOf(const Expression& expression, KnownValues& known) {
  if (expression->function != Function::kDivide || expression->type != NumericType(expression->type.scale) ||
      expression->type.scale == 0 || known.contains(expression))
    return std::nullopt;
  const std::vector<Value> values = OperandsOf(expression, known);
  const Value dividend = Strict(values, expression->line, [&](Checks& checks) {
    checks.RaiseIfZero(values[1].node);
    return values[0].node;
  });
  return Fraction{.dividend = dividend, .type = expression[0]->type, .divisor = {values[1].node, expression[1]->type}};
}

}  // namespace duet::relational
