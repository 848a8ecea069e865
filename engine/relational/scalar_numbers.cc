#include "engine/relational/scalar_numbers.h"

#include <algorithm>

#include "engine/ir/rounding.h"

namespace duet::relational {
namespace {

// With fewer places than this, a number that has kMaxNumericBits rounds to zero.
constexpr int kFewestPlaces = -static_cast<int>(kMaxNumericBits);

int ScaleOf(const Operand& x) { return static_cast<int>(x.type.scale); }

// Of x / y, toward zero, wherever y is not zero.
Bounds BoundsOfQuotient(const Bounds& x, const Bounds& y) {
  Bounds all{0, 0};
  if (y.high > 0) {
    const mpz_class least = std::max<mpz_class>(y.low, 1);
    all = Either(all, {x.low / least, x.high / least});
  }
  if (y.low < 0) {
    const mpz_class greatest = std::min<mpz_class>(y.high, -1);
    all = Either(all, {x.high / greatest, x.low / greatest});
  }
  return all;
}

// kDivide or kRemainder, whose result has those bounds.
NodeId Division(Builder& builder, Op op, NodeId dividend, NodeId divisor, const Bounds& bounds) {
  if (bounds.size() == 0 || builder.Is(divisor, 0)) return builder.Integer(0);
  const auto [x, y] = std::pair(builder.BoundsOf(dividend), builder.BoundsOf(divisor));
  const Type type = Either(Either(x, y), bounds).type();
  return builder.Within(builder.Apply(op, {builder.Cast(dividend, type), builder.Cast(divisor, type)}), bounds);
}

NodeId Negated(Builder& builder, NodeId value) { return builder.Exact(Op::kSubtract, builder.Integer(0), value); }

NodeId AbsoluteOf(Builder& builder, NodeId value) {
  const Bounds bounds = builder.BoundsOf(value);
  if (bounds.low >= 0) return value;
  // The least value wraps to itself, which is right once it is read with no sign.
  const NodeId size = builder.Cast(builder.Apply(Op::kAbs, {value}), Unsigned(builder[value].type.width));
  return builder.Within(size, {0, bounds.size()});
}

// The dividend times 10^digits, over the divisor. A tie goes away from zero.
NodeId NearestQuotient(Builder& builder, NodeId dividend, NodeId divisor, int digits) {
  if (builder.Is(divisor, 0)) return builder.Integer(0);
  const auto twice_scaled = [&](NodeId value, int by, int factor) {
    const mpz_class power = factor * PowerOfTen(std::max(by, 0));
    return builder.BoundsOf(value) * Bounds{power, power};
  };
  const Bounds halves = BoundsOfQuotient(twice_scaled(dividend, digits, 2), twice_scaled(divisor, -digits, 1));
  const Bounds bounds{(halves.low - 1) / 2, (halves.high + 1) / 2};
  if (bounds.size() == 0) return builder.Integer(0);
  return builder.Within(RoundedQuotient(builder.graph(), dividend, divisor, digits, bounds.type(), 0), bounds);
}

// Units of 10^-places as those of the type.
NodeId UnitsAs(Checks& checks, NodeId units, int places, SqlType type) {
  Builder& builder = checks.builder();
  const int digits = static_cast<int>(type.scale) - places;
  return checks.Fitted(digits >= 0 ? TimesPowerOfTen(builder, units, digits)
                                   : NearestQuotient(builder, units, builder.Integer(1), digits),
                       type);
}

int PlacesUpTo(const mpz_class& places, std::uint32_t most) {
  return static_cast<int>(std::clamp<mpz_class>(places, kFewestPlaces, most).get_si());
}

NodeId WithFewerPlaces(Checks& checks, const ExpressionNode& call, const Operand& x) {
  Builder& builder = checks.builder();
  const bool has_places = call.function == Function::kRound || call.function == Function::kTruncate;
  const int places = has_places ? PlacesUpTo(call.number, x.type.scale) : 0;
  const int dropped = ScaleOf(x) - places;
  const mpz_class unit = PowerOfTen(dropped);
  NodeId kept = x.node;
  if (call.function == Function::kRound) {
    if (dropped > 0) kept = NearestQuotient(builder, kept, builder.Integer(1), -dropped);
  } else if (call.function == Function::kTruncate) {
    kept = TruncatedQuotient(builder, kept, builder.Integer(unit));
  } else {
    if (call.function == Function::kCeiling) kept = builder.Exact(Op::kAdd, kept, builder.Integer(unit - 1));
    kept = FloorDivided(builder, kept, unit);
  }
  return UnitsAs(checks, kept, places, call.type);
}

NodeId QuotientAs(Checks& checks, const Operand& x, const Operand& y, SqlType type) {
  Builder& builder = checks.builder();
  if (type.kind == SqlType::Kind::kInterval) return checks.Fitted(NearestEvenQuotient(builder, x.node, y.node), type);
  const int digits = static_cast<int>(type.scale) + ScaleOf(y) - ScaleOf(x);
  if (type.scale > 0) return checks.Fitted(NearestQuotient(builder, x.node, y.node, digits), type);
  const NodeId dividend = TimesPowerOfTen(builder, x.node, std::max(digits, 0));
  const NodeId divisor = TimesPowerOfTen(builder, y.node, std::max(-digits, 0));
  return checks.Fitted(TruncatedQuotient(builder, dividend, divisor), type);
}

}  // namespace

NodeId TimesPowerOfTen(Builder& builder, NodeId value, std::uint32_t digits) {
  return builder.Is(value, 0) ? value : builder.Exact(Op::kMultiply, value, builder.Integer(PowerOfTen(digits)));
}

std::pair<NodeId, NodeId> AtOneScale(Builder& builder, const Operand& x, const Operand& y) {
  const std::uint32_t scale = std::max(x.type.scale, y.type.scale);
  return {TimesPowerOfTen(builder, x.node, scale - x.type.scale),
          TimesPowerOfTen(builder, y.node, scale - y.type.scale)};
}

NodeId FloorDivided(Builder& builder, NodeId value, const mpz_class& divisor) {
  if (divisor == 1) return value;
  const Bounds known = builder.BoundsOf(value);
  Bounds bounds;
  mpz_fdiv_q(bounds.low.get_mpz_t(), known.low.get_mpz_t(), divisor.get_mpz_t());
  mpz_fdiv_q(bounds.high.get_mpz_t(), known.high.get_mpz_t(), divisor.get_mpz_t());
  if (bounds.low == bounds.high) return builder.Integer(bounds.low);
  const Type type = builder[value].type;
  const std::uint32_t shift = WidthOf(divisor) - 1;
  if (divisor == mpz_class(1) << shift && shift < type.width)
    return builder.Within(builder.Field(value, shift, {type.kind, type.width - shift}), bounds);
  if (known.low >= 0) return Division(builder, Op::kDivide, value, builder.Integer(divisor), bounds);
  return builder.Within(FloorQuotient(builder.graph(), value, known, divisor), bounds);
}

NodeId TruncatedQuotient(Builder& builder, NodeId dividend, NodeId divisor) {
  if (builder.Is(divisor, 1)) return dividend;
  const auto [x, y] = std::pair(builder.BoundsOf(dividend), builder.BoundsOf(divisor));
  return Division(builder, Op::kDivide, dividend, divisor, BoundsOfQuotient(x, y));
}

NodeId RemainderOf(Builder& builder, NodeId dividend, NodeId divisor) {
  const Bounds x = builder.BoundsOf(dividend);
  const mpz_class most = std::max<mpz_class>(builder.BoundsOf(divisor).size() - 1, 0);
  return Division(builder, Op::kRemainder, dividend, divisor,
                  {std::clamp<mpz_class>(x.low, -most, 0), std::clamp<mpz_class>(x.high, 0, most)});
}

NodeId NearestEvenQuotient(Builder& builder, NodeId dividend, NodeId divisor) {
  const NodeId zero = builder.Integer(0);
  const NodeId above = AbsoluteOf(builder, dividend);
  const NodeId below = AbsoluteOf(builder, divisor);
  const NodeId whole = TruncatedQuotient(builder, above, below);
  // Twice the rest, and one more for an odd quotient, passes the divisor just where the quotient goes up.
  const NodeId twice_rest = builder.Pack({builder.Field(whole, 0, kBool), RemainderOf(builder, above, below)});
  const NodeId step = builder.Cast(builder.Compare(Op::kLess, below, twice_rest), Unsigned(1));
  const NodeId size = builder.Exact(Op::kAdd, whole, step);
  const NodeId is_dividend_negative = builder.Compare(Op::kLess, dividend, zero);
  const NodeId is_negative = builder.Apply(Op::kXor, {is_dividend_negative, builder.Compare(Op::kLess, divisor, zero)});
  return builder.Is(is_negative, 0) ? size : builder.Select(is_negative, Negated(builder, size), size);
}

NodeId ExactAs(Checks& checks, const Operand& x, SqlType type) {
  // A value lies in its own type's range, though its node's bounds may not show that.
  if (type.scale >= x.type.scale) {
    const std::uint32_t digits = type.scale - x.type.scale;
    if ((RangeOf(x.type) * Bounds{1, PowerOfTen(digits)}).IsWithin(RangeOf(type)))
      return TimesPowerOfTen(checks.builder(), x.node, digits);
  }
  return UnitsAs(checks, x.node, ScaleOf(x), type);
}

NodeId RoundedQuotientAs(Checks& checks, const Operand& dividend, const Operand& divisor, const mpz_class& places,
                         SqlType type) {
  const int kept = PlacesUpTo(places, type.scale);
  const int digits = kept + ScaleOf(divisor) - ScaleOf(dividend);
  return UnitsAs(checks, NearestQuotient(checks.builder(), dividend.node, divisor.node, digits), kept, type);
}

NodeId ExactArithmetic(Checks& checks, const ExpressionNode& call, const std::vector<Operand>& operands) {
  Builder& builder = checks.builder();
  const Operand& x = operands.front();
  const Operand& y = operands.back();
  const int scale = std::max(ScaleOf(x), ScaleOf(y));
  switch (call.function) {
    case Function::kAdd:
    case Function::kSubtract: {
      const auto [a, b] = AtOneScale(builder, x, y);
      return UnitsAs(checks, builder.Exact(call.function == Function::kAdd ? Op::kAdd : Op::kSubtract, a, b), scale,
                     call.type);
    }
    case Function::kMultiply:
      return UnitsAs(checks, builder.Exact(Op::kMultiply, x.node, y.node), ScaleOf(x) + ScaleOf(y), call.type);
    case Function::kDivide:
      checks.RaiseIfZero(y.node);
      return QuotientAs(checks, x, y, call.type);
    case Function::kRemainder: {
      checks.RaiseIfZero(y.node);
      const auto [a, b] = AtOneScale(builder, x, y);
      return UnitsAs(checks, RemainderOf(builder, a, b), scale, call.type);
    }
    case Function::kFloorDivide: {
      const mpz_class divisor = operands.size() > 1 ? call.operands[1]->number : call.number;
      if (divisor <= 0) throw InternalError("a floor division needs a positive constant");
      return FloorDivided(builder, x.node, divisor);
    }
    case Function::kNegate:
      return UnitsAs(checks, Negated(builder, x.node), scale, call.type);
    case Function::kAbs:
      return UnitsAs(checks, AbsoluteOf(builder, x.node), scale, call.type);
    case Function::kRound:
    case Function::kTruncate:
    case Function::kFloor:
    case Function::kCeiling:
      return WithFewerPlaces(checks, call, x);
    default:
      throw InternalError("function {} is not arithmetic", static_cast<int>(call.function));
  }
}

}  // namespace duet::relational
