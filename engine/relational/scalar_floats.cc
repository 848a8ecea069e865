#include "engine/relational/scalar_floats.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "engine/ir/rounding.h"
#include "engine/relational/scalar_numbers.h"
#include "engine/values/notations.h"

namespace duet::relational {
namespace {

constexpr std::uint32_t kDoubleDigits = std::numeric_limits<double>::digits;
// A conversion scales a double by a power of two, which must stay in range.
constexpr std::uint32_t kMostPlacesConverted = 250;

NodeId FloatConstant(Builder& builder, Type type, double value) {
  return builder.Constant(type, type == kF32 ? mpz_class(std::bit_cast<std::uint32_t>(static_cast<float>(value)))
                                             : mpz_class(std::bit_cast<std::uint64_t>(value)));
}

NodeId FloatPowerOfTwo(Builder& builder, Type type, std::int64_t exponent) {
  return FloatConstant(builder, type, std::ldexp(1.0, static_cast<int>(exponent)));
}

NodeId IsNan(Builder& builder, NodeId x) { return builder.Not(builder.Apply(Op::kEqual, {x, x})); }
NodeId IsFloatZero(Builder& builder, NodeId x) { return builder.Apply(Op::kEqual, {x, builder.ZeroLike(x)}); }

NodeId IsInfinite(Builder& builder, NodeId x) {
  const NodeId infinity = FloatConstant(builder, builder[x].type, std::numeric_limits<double>::infinity());
  return builder.Apply(Op::kEqual, {builder.Apply(Op::kAbs, {x}), infinity});
}

NodeId SignOf(Builder& builder, NodeId x) { return builder.Field(builder.Pack({x}), builder[x].type.width - 1, kBool); }

void RaiseUnless(Checks& checks, NodeId is_lost, NodeId excuse) {
  checks.Raise(Mark::kOverflow, checks.builder().And(is_lost, checks.builder().Not(excuse)));
}

// kRound, whose ties go to the even number, kTruncate, kFloor or kCeiling.
NodeId WholeFloat(Builder& builder, Function function, NodeId x) {
  const Type type = builder[x].type;
  // From here up a float has no fraction, so adding this rounds.
  const NodeId large =
      FloatPowerOfTwo(builder, type, (type == kF32 ? std::numeric_limits<float>::digits : kDoubleDigits) - 1);
  const NodeId size = builder.Apply(Op::kAbs, {x});
  const NodeId sign = SignOf(builder, x);
  NodeId raised = builder.Apply(Op::kAdd, {size, large});
  if (function != Function::kRound) {
    const NodeId nearest = builder.Apply(Op::kSubtract, {raised, large});
    const NodeId goes_up = function == Function::kTruncate ? builder.Bool(false)
                           : function == Function::kFloor  ? sign
                                                           : builder.Not(sign);
    const NodeId is_off =
        builder.Select(goes_up, builder.Apply(Op::kLess, {nearest, size}), builder.Apply(Op::kLess, {size, nearest}));
    const NodeId up = FloatConstant(builder, type, 1);
    const NodeId step = builder.Select(goes_up, up, FloatConstant(builder, type, -1));
    raised = builder.Apply(Op::kAdd, {raised, builder.Masked(is_off, step)});
  }
  const NodeId whole = builder.Apply(Op::kSubtract, {raised, large});
  const NodeId with_sign = builder.Select(sign, builder.Apply(Op::kNegate, {whole}), whole);
  return builder.Select(builder.Apply(Op::kLess, {size, large}), with_sign, x);
}

NodeId FloatAsFloat(Checks& checks, NodeId x, Type type) {
  Builder& builder = checks.builder();
  const NodeId result = builder.Cast(x, type);
  if (type.width >= builder[x].type.width) return result;
  RaiseUnless(checks, IsInfinite(builder, result), IsInfinite(builder, x));
  RaiseUnless(checks, IsFloatZero(builder, result), IsFloatZero(builder, x));
  return result;
}

NodeId FloatAsInteger(Checks& checks, NodeId x, Type type) {
  Builder& builder = checks.builder();
  const NodeId whole = WholeFloat(builder, Function::kRound, x);
  const NodeId limit = FloatPowerOfTwo(builder, builder[x].type, type.width - 1);
  const NodeId is_too_low = builder.Apply(Op::kLess, {whole, builder.Apply(Op::kNegate, {limit})});
  checks.Raise(Mark::kOverflow, builder.Or(is_too_low, builder.Not(builder.Apply(Op::kLess, {whole, limit}))));
  return builder.Cast(whole, type);
}

// A whole number with one more bit below it, which tells whether there was a fraction too. That is all that rounding
// needs to know of the fraction.
NodeId WithStickyBit(Builder& builder, NodeId whole, NodeId fraction) {
  return builder.Pack({builder.Not(builder.Compare(Op::kEqual, fraction, builder.Integer(0))), whole});
}

// PostgreSQL prints the float with 15 significant digits, or 6 for a real, and then rounds that text. So 2.675 goes up
// to 2.68, though the float is a little less.
NodeId FloatAsNumeric(Checks& checks, NodeId x, SqlType type) {
  Builder& builder = checks.builder();
  const std::uint32_t digits =
      builder[x].type == kF32 ? std::numeric_limits<float>::digits10 : std::numeric_limits<double>::digits10;
  const std::uint32_t whole_bits =
      std::min(WidthOf(RangeOf(type).high / PowerOfTen(type.scale)), kMaxBitsOfFloatAsNumeric);
  // These hold all of a float that does not round to zero.
  const std::uint32_t fraction_bits = kDoubleDigits + WidthOf(PowerOfTen(type.scale + 1));
  const NodeId size = builder.Apply(Op::kAbs, {builder.Cast(x, kF64)});
  checks.Raise(Mark::kOverflow,
               builder.Not(builder.Apply(Op::kLess, {size, FloatPowerOfTwo(builder, kF64, whole_bits)})));
  const NodeId fixed = builder.Cast(builder.Apply(Op::kMultiply, {size, FloatPowerOfTwo(builder, kF64, fraction_bits)}),
                                    Unsigned(whole_bits + fraction_bits));
  const NodeId scaled = TimesPowerOfTen(builder, fixed, type.scale + digits);
  const NodeId halves = FloorDivided(builder, scaled, mpz_class(1) << (fraction_bits - 1));
  const NodeId quarters = WithStickyBit(builder, halves, builder.Cast(scaled, Unsigned(fraction_bits - 1)));

  NodeId unit = builder.Integer(1);  // Of the last significant digit.
  for (std::uint32_t place = 1; 4 * PowerOfTen(digits - 1 + place) <= builder.BoundsOf(quarters).high; ++place) {
    const NodeId is_less = builder.Compare(Op::kLess, quarters, builder.Integer(4 * PowerOfTen(digits - 1 + place)));
    unit = builder.Select(is_less, unit, builder.Integer(PowerOfTen(place)));
  }
  const NodeId significand =
      builder.Cast(NearestEvenQuotient(builder, quarters, builder.Exact(Op::kMultiply, unit, builder.Integer(4))),
                   Unsigned(WidthOf(PowerOfTen(digits))));
  const NodeId printed = builder.Exact(Op::kMultiply, significand, unit);
  const NodeId negative = builder.Exact(Op::kSubtract, builder.Integer(0), printed);
  return ExactAs(checks, {builder.Select(SignOf(builder, x), negative, printed), NumericType(type.scale + digits)},
                 type);
}

// The nearest double.
NodeId NumericAsDouble(Builder& builder, NodeId units, std::uint32_t scale) {
  constexpr std::uint32_t kGreatestExactPowerOfTen = 22;
  const Bounds bounds = builder.BoundsOf(units);
  // One division rounds once, if both of its operands are exact.
  if (WidthOf(bounds.size()) <= kDoubleDigits && scale <= kGreatestExactPowerOfTen)
    return FloatOfUnits(builder.graph(), units, scale);
  const NodeId unit = builder.Integer(PowerOfTen(scale));
  const std::uint32_t shift = kDoubleDigits + 1 + WidthOf(PowerOfTen(scale));
  const NodeId size = builder.Cast(builder.Apply(Op::kAbs, {units}), Unsigned(builder[units].type.width));
  const NodeId raised = builder.Pack({builder.Constant(Unsigned(shift), 0), size});
  const NodeId fixed =
      WithStickyBit(builder, TruncatedQuotient(builder, raised, unit), RemainderOf(builder, raised, unit));
  const NodeId factor = FloatPowerOfTwo(builder, kF64, -std::int64_t{shift} - 1);
  const NodeId result = builder.Apply(Op::kMultiply, {builder.Cast(fixed, kF64), factor});
  const NodeId negative = builder.Apply(Op::kNegate, {result});
  return builder.Select(builder.Compare(Op::kLess, units, builder.Integer(0)), negative, result);
}

NodeId ExactAsFloat(Checks& checks, const Operand& x, Type type) {
  Builder& builder = checks.builder();
  const NodeId result = builder.Cast(x.type.scale == 0 ? x.node : NumericAsDouble(builder, x.node, x.type.scale), type);
  // A number with fewer bits than this, above the point and below it, lies in the range of either float.
  constexpr std::uint32_t kSafeBits = std::numeric_limits<float>::max_exponent - 1;
  if (builder.BoundsOf(x.node).bits() > kSafeBits) checks.Raise(Mark::kOverflow, IsInfinite(builder, result));
  if (type == kF32 && WidthOf(PowerOfTen(x.type.scale)) > kSafeBits) {
    const NodeId was_zero = builder.Compare(Op::kEqual, x.node, builder.Integer(0));
    RaiseUnless(checks, IsFloatZero(builder, result), was_zero);
  }
  return result;
}

NodeId FloatQuotient(Checks& checks, NodeId x, NodeId y) {
  Builder& builder = checks.builder();
  const NodeId result = builder.Apply(Op::kDivide, {x, y});
  const NodeId is_by_zero = IsFloatZero(builder, y);
  checks.Raise(Mark::kDivisionByZero, builder.And(is_by_zero, builder.Not(IsNan(builder, x))));
  const NodeId was_infinite = builder.Or(IsInfinite(builder, x), is_by_zero);
  RaiseUnless(checks, IsInfinite(builder, result), was_infinite);
  const NodeId was_zero = IsFloatZero(builder, x);
  const NodeId may_be_zero = builder.Or(was_zero, IsInfinite(builder, y));
  RaiseUnless(checks, IsFloatZero(builder, result), may_be_zero);
  return result;
}

// kAdd, kSubtract or kMultiply.
NodeId CheckedFloat(Checks& checks, Op op, NodeId x, NodeId y) {
  Builder& builder = checks.builder();
  const NodeId result = builder.Apply(op, {x, y});
  const auto raise_if_new = [&](NodeId (*test)(Builder&, NodeId)) {
    const NodeId of_x = test(builder, x);
    const NodeId of_either = builder.Or(of_x, test(builder, y));
    RaiseUnless(checks, test(builder, result), of_either);
  };
  raise_if_new(IsInfinite);
  if (op == Op::kMultiply) raise_if_new(IsFloatZero);
  return result;
}

}  // namespace

Type FloatTypeOf(SqlType type) { return type.kind == SqlType::Kind::kReal ? kF32 : kF64; }

NodeId CompareFloats(Builder& builder, Op op, NodeId x, NodeId y) {
  const NodeId as_numbers = builder.Apply(op, {x, y});
  const NodeId is_x_nan = IsNan(builder, x);
  const NodeId is_y_nan = IsNan(builder, y);
  return builder.Or(as_numbers, builder.And(op == Op::kEqual ? is_x_nan : builder.Not(is_x_nan), is_y_nan));
}

NodeId ConvertFloat(Checks& checks, const Operand& x, SqlType type) {
  if (std::max(x.type.scale, type.scale) > kMostPlacesConverted)
    throw BadInput("a numeric with more than {} places does not convert to or from a float", kMostPlacesConverted);
  if (!x.type.is_float()) return ExactAsFloat(checks, x, FloatTypeOf(type));
  if (type.is_float()) return FloatAsFloat(checks, x.node, FloatTypeOf(type));
  return type.is_integer() ? FloatAsInteger(checks, x.node, RangeOf(type).type())
                           : FloatAsNumeric(checks, x.node, type);
}

NodeId FloatArithmetic(Checks& checks, Function function, NodeId x, NodeId y) {
  switch (function) {
    case Function::kAdd:
      return CheckedFloat(checks, Op::kAdd, x, y);
    case Function::kSubtract:
      return CheckedFloat(checks, Op::kSubtract, x, y);
    case Function::kMultiply:
      return CheckedFloat(checks, Op::kMultiply, x, y);
    case Function::kDivide:
      return FloatQuotient(checks, x, y);
    case Function::kNegate:
      return checks.builder().Apply(Op::kNegate, {x});
    case Function::kAbs:
      return checks.builder().Apply(Op::kAbs, {x});
    case Function::kRound:
    case Function::kTruncate:
    case Function::kFloor:
    case Function::kCeiling:
      return WholeFloat(checks.builder(), function, x);
    default:
      throw InternalError("function {} is not for floats", static_cast<int>(function));
  }
}

NodeId FloatInOneForm(Builder& builder, NodeId value) {
  const Type type = builder[value].type;
  const NodeId zero = builder.ZeroLike(value);
  const NodeId nan = builder.Constant(type, WithCanonicalNan(~std::uint64_t{0} >> (64 - type.width), type));
  const NodeId number = builder.Select(builder.Apply(Op::kEqual, {value, zero}), zero, value);
  return builder.Select(IsNan(builder, value), nan, number);
}

}  // namespace duet::relational
