#include "engine/arithmetic/integers.h"

#include <bit>
#include <utility>

namespace duet {
namespace {

// The sum of such a mask and its number is below p.
constexpr std::uint32_t kWidestMask = 127;
// The gap of two numbers, from a multiple of 2^N below it, has up to this many bits more than their size.
constexpr std::uint32_t kGapBits = 3;
constexpr std::uint32_t kWidestLimb = 8;

mpz_class Power(std::size_t bits) { return mpz_class(1) << bits; }
mpz_class LeastOf(Type type) { return Bounds::Of(type).low; }
std::uint32_t BoundBitsFor(std::uint32_t spare_bits) { return kWidestMask - kGapBits - spare_bits; }
bool IsReduced(const Number& x) { return x.bounds.IsWithin(Bounds::Of(x.type)); }
bool IsOneDigit(const Number& x) { return x.bounds.IsWithin(Bounds::Of(kBool)); }
Bounds BoundsOnceReduced(const Number& x) { return IsReduced(x) ? x.bounds : Bounds::Of(x.type); }

// Whether `constant` has no bit set among those that x may have.
bool IsAboveBitsOf(const Number& constant, const Number& x) {
  return constant.bounds.low == constant.bounds.high && x.bounds.low >= 0 &&
         BitsOfValue(constant.bounds.low, WidthOf(x.bounds.high)) == 0;
}

Number Truth(Spot digit) { return {kBool, digit, Bounds::Of(kBool), {digit}}; }

}  // namespace

Integers::Integers(Recorder& tape, std::uint32_t spare_bits)
    : tape_(tape), spare_bits_(spare_bits), bound_bits_(BoundBitsFor(spare_bits)) {}

bool Integers::Fits(const Bounds& bounds) const { return bounds.size() <= Power(bound_bits_); }

Number Integers::Constant(Type type, const mpz_class& number) {
  return {type, tape_.Constant(number, FieldOfType(type)), {number, number}};
}

Number Integers::FromPublic(Type type, Spot complement, std::uint32_t bits) {
  if (type.is_field()) return {type, complement};
  if (!type.is_signed() || bits < type.width) return {type, complement, Bounds::Of(type, bits)};
  const Spot value = tape_.Linear({{complement, 1}, {tape_.BitOf(complement, bits - 1), -Power(bits)}});
  return {type, value, Bounds::Of(type)};
}

Number Integers::FromDigits(Type type, Digits digits) {
  Number x{type};
  Recorder::Multiples multiples;
  for (std::uint32_t i = 0; i < digits.size(); ++i) {
    const mpz_class weight = type.is_signed() && i + 1 == type.width ? LeastOf(type) : Power(i);
    multiples.emplace_back(digits[i], weight);
    const Instruction& digit = tape_[digits[i]];
    if (digit.is_constant() && digit.constant == Block{}) continue;
    if (digit.is_constant() || weight < 0) x.bounds.low += weight;
    if (digit.is_constant() || weight > 0) x.bounds.high += weight;
  }
  x.value = tape_.Linear(multiples);
  x.digits = std::move(digits);
  return x;
}

Integers::Masked Integers::Mask(const Number& x, std::uint32_t bits, const mpz_class& origin) {
  const mpz_class base = x.bounds.low - BitsOfValue(x.bounds.low - origin, bits);
  const bool is_public = tape_[x.value].is_public;
  const std::uint64_t rows = tape_[x.value].rows;
  Masked masked;
  Recorder::Multiples sum = {{x.value, 1}};
  for (std::uint32_t i = 0; i < bits; ++i) {
    masked.mask.push_back(is_public ? tape_.Constant(0) : tape_.Random(1, rows));
    sum.emplace_back(masked.mask.back(), Power(i));
  }
  const std::uint32_t width = std::max(WidthOf(x.bounds.high - base), bits);
  if (width + (is_public ? 0 : spare_bits_) > kWidestMask) {
    throw TooLarge("the job would open too many numbers of {} bits for their masks to hide them all; split it",
                   x.type.width);
  }
  if (!is_public) sum.emplace_back(tape_.Random(width + spare_bits_ - bits, rows), Power(bits));
  const Spot hidden = tape_.Linear(sum, -base);
  const Spot opened = is_public ? hidden : tape_.Open(hidden);
  for (std::uint32_t i = 0; i < bits; ++i) masked.opened.push_back(tape_.BitOf(opened, i));
  return masked;
}

Spot Integers::Remainder(const Number& x, std::uint32_t bits, const mpz_class& origin) {
  const auto [opened, mask] = Mask(x, bits, origin);
  Recorder::Multiples multiples = {{IsBelow(tape_, opened, mask), Power(bits)}};
  for (std::uint32_t i = 0; i < bits; ++i)
    multiples.insert(multiples.end(), {{opened[i], Power(i)}, {mask[i], -Power(i)}});
  return tape_.Linear(multiples, origin);
}

void Integers::Reduce(Number& x) {
  if (x.type.is_field() || IsReduced(x)) return;
  x = {x.type, Remainder(x, x.type.width, LeastOf(x.type)), Bounds::Of(x.type)};
}

bool Integers::HasFreeDigits(const Number& x) const {
  return !x.digits.empty() || tape_[x.value].is_public || IsOneDigit(x);
}

const Digits& Integers::DigitsOf(Number& x) {
  if (!x.digits.empty()) return x.digits;
  Digits digits = {x.value};
  if (!IsOneDigit(x)) {
    const auto [opened, mask] =
        Mask(x, x.bounds.low < 0 ? x.type.width : std::min(WidthOf(x.bounds.high), x.type.width), 0);
    digits = Difference(tape_, opened, mask);
  }
  digits.resize(x.type.width, tape_.Constant(0));
  if (IsReduced(x)) {
    x.digits = std::move(digits);
  } else {
    x = FromDigits(x.type, std::move(digits));
  }
  return x.digits;
}

Number Integers::Cast(Number& x, Type type) {
  if (type.width > x.type.width) Reduce(x);
  Number cast{type, x.value, x.bounds};
  if (x.digits.empty() || type.is_field()) return cast;
  cast.digits = x.digits;
  cast.digits.resize(type.width, x.type.is_signed() ? x.digits.back() : tape_.Constant(0));
  return IsReduced(cast) ? cast : FromDigits(type, std::move(cast.digits));
}

Bounds Integers::Fitted(Number& x, Number& y, const std::function<Bounds()>& bounds) {
  const bool x_first = x.bounds.size() >= y.bounds.size();
  for (Number* operand : {x_first ? &x : &y, x_first ? &y : &x}) {
    if (!Fits(bounds())) Reduce(*operand);
  }
  return bounds();
}

Number Integers::Add(Number& x, Number& y, int sign) {
  Number sum{x.type};
  if (!x.type.is_field())
    sum.bounds = Fitted(x, y, [&] { return sign > 0 ? x.bounds + y.bounds : x.bounds - y.bounds; });
  sum.value = tape_.Linear({{x.value, 1}, {y.value, sign}});
  return sum;
}

Number Integers::Multiply(Number& x, Number& y) {
  Number product{x.type};
  if (!x.type.is_field()) {
    if (!Fits(x.bounds * y.bounds) && !Fits(BoundsOnceReduced(x) * BoundsOnceReduced(y))) return MultiplyWide(x, y);
    product.bounds = Fitted(x, y, [&] { return x.bounds * y.bounds; });
  }
  product.value = tape_.Times(x.value, y.value);
  return product;
}

// Narrower limbs take more triples, and give a smaller number. That leaves room for longer masks, or for a sum of all
// the rows with one opening.
Number Integers::MultiplyWide(Number& x, Number& y) {
  const std::uint64_t rows = std::max(tape_[x.value].rows, tape_[y.value].rows);
  const std::uint32_t room = std::min(bound_bits_, BoundBitsFor(kLeastSpareMaskBits + std::bit_width(rows - 1)));
  const Digits left = DigitsOf(x);
  const Digits right = DigitsOf(y);
  for (std::uint32_t limb_bits = kWidestLimb; limb_bits > 0; limb_bits /= 2) {
    const mpz_class most = (Power(limb_bits) - 1) * DivideRoundingUp(x.type.width, limb_bits) << x.type.width;
    if (most <= Power(room)) return MultiplyByLimbs(x.type, left, right, limb_bits);
  }
  return MultiplyByHalves(x.type, left, right);
}

Number Integers::PartOf(const Digits& digits, std::uint32_t first, std::uint32_t count) {
  return FromDigits(Unsigned(count), {digits.begin() + first, digits.begin() + first + count});
}

// Each limb of x meets only the digits of y that stay within the type when they are shifted to its place.
Number Integers::MultiplyByLimbs(Type type, const Digits& x, const Digits& y, std::uint32_t limb_bits) {
  Number product{type};
  Recorder::Multiples parts;
  for (std::uint32_t at = 0; at < type.width; at += limb_bits) {
    const Number limb = PartOf(x, at, std::min(limb_bits, type.width - at));
    const Number rest = PartOf(y, 0, type.width - at);
    parts.emplace_back(tape_.Times(limb.value, rest.value), Power(at));
    product.bounds.high += limb.bounds.high * rest.bounds.high << at;
  }
  product.value = tape_.Linear(parts);
  return product;
}

// The two products of a low half and a high one are reduced before they are shifted, at the cost of an opening.
Number Integers::MultiplyByHalves(Type type, const Digits& x, const Digits& y) {
  const std::uint32_t high_bits = type.width / 2;
  const std::uint32_t low_bits = type.width - high_bits;
  const auto product = [&](const Number& a, const Number& b) {
    return Number{a.type, tape_.Times(a.value, b.value), {0, a.bounds.high * b.bounds.high}};
  };
  const auto low_by_high = [&](const Digits& a, const Digits& b) {
    const Number low = PartOf(a, 0, high_bits);
    return product(low, PartOf(b, low_bits, high_bits));
  };
  const Number x_low = PartOf(x, 0, low_bits);
  const Number lows = product(x_low, PartOf(y, 0, low_bits));
  const std::array crossed = {low_by_high(x, y), low_by_high(y, x)};
  Number middle{Unsigned(high_bits), tape_.Linear({{crossed[0].value, 1}, {crossed[1].value, 1}}),
                crossed[0].bounds + crossed[1].bounds};
  Reduce(middle);
  return {type,
          tape_.Linear({{lows.value, 1}, {middle.value, Power(low_bits)}}),
          {0, lows.bounds.high + (middle.bounds.high << low_bits)}};
}

Number Integers::Not(const Number& x) {
  if (!x.digits.empty()) {
    Digits flipped = x.digits;
    for (Spot& digit : flipped) digit = Flipped(tape_, digit);
    return FromDigits(x.type, std::move(flipped));
  }
  Number ones = Constant(x.type, x.type.is_signed() ? mpz_class(-1) : Bounds::Of(x.type).high);
  Number copy = x;
  return Add(ones, copy, -1);
}

Number Integers::Logic(Op op, Number& x, Number& y) {
  // Bits that cannot overlap make no carries, and a sum needs no digits.
  if (op != Op::kAnd && ((!HasFreeDigits(x) && IsAboveBitsOf(y, x)) || (!HasFreeDigits(y) && IsAboveBitsOf(x, y))))
    return Add(x, y);
  Digits digits = DigitsOf(x);
  const Digits& other = DigitsOf(y);
  for (std::size_t i = 0; i < digits.size(); ++i) digits[i] = Joined(tape_, op, digits[i], other[i]);
  return FromDigits(x.type, std::move(digits));
}

Number Integers::Gap(const Number& x, const Number& y) {
  return {x.type, tape_.Linear({{x.value, 1}, {y.value, -1}}), x.bounds - y.bounds};
}

Number Integers::Equal(Number& x, Number& y) {
  if (HasFreeDigits(x) && HasFreeDigits(y)) {
    DigitsOf(x);
    return Truth(AreSame(tape_, x.digits, DigitsOf(y)));
  }
  const Number gap = Gap(x, y);
  const auto [opened, mask] = Mask(gap, std::min(gap.bounds.bits_to_tell_zero(), x.type.width), 0);
  return Truth(AreSame(tape_, opened, mask));
}

Number Integers::Less(Number& x, Number& y) {
  if (HasFreeDigits(x) && HasFreeDigits(y)) {
    Digits left = DigitsOf(x);
    Digits right = DigitsOf(y);
    if (x.type.is_signed()) std::swap(left.back(), right.back());
    return Truth(IsBelow(tape_, left, right));
  }
  Reduce(x);
  Reduce(y);
  // The gap's remainder is the gap itself, or 2^bits more if that is negative.
  const Number gap = Gap(x, y);
  const std::uint32_t bits = WidthOf(gap.bounds.size());
  mpz_class inverse;
  mpz_invert(inverse.get_mpz_t(), Power(bits).get_mpz_t(), Prime().get_mpz_t());
  return Truth(tape_.Linear({{Remainder(gap, bits, 0), inverse}, {gap.value, -inverse}}));
}

Number Integers::Select(Number& condition, const Number& chosen, const Number& otherwise) {
  const Spot digit = DigitsOf(condition)[0];
  const Spot step = tape_.Times(digit, Gap(chosen, otherwise).value);
  return {chosen.type, tape_.Linear({{otherwise.value, 1}, {step, 1}}), Either(chosen.bounds, otherwise.bounds)};
}

Number Integers::Gather(const std::vector<NumberPiece>& pieces) {
  const auto gather = [&](const auto& spot_of) {
    std::vector<ViewPiece> all;
    all.reserve(pieces.size());
    for (const auto& [number, rows] : pieces) all.emplace_back(rows).node = spot_of(*number);
    return tape_.Gather(std::move(all));
  };
  const Number& first = *pieces.at(0).number;
  Digits digits;
  if (!first.type.is_field() &&
      std::ranges::all_of(pieces, [&](const NumberPiece& piece) { return HasFreeDigits(*piece.number); })) {
    for (std::uint32_t i = 0; i < first.type.width; ++i)
      digits.push_back(gather([&](Number& x) { return DigitsOf(x)[i]; }));
  }
  Number all{first.type, gather([](const Number& x) { return x.value; }), first.bounds, std::move(digits)};
  for (const auto& [number, rows] : pieces) all.bounds = Either(all.bounds, number->bounds);
  return all;
}

Number Integers::Sum(Number x, std::uint64_t rows) {
  if (x.type.is_field()) return {x.type, tape_.Sum(x.value, rows, rows)};
  const auto room = [&] {
    return std::min<mpz_class>(Power(bound_bits_) / std::max<mpz_class>(x.bounds.size(), 1), rows).get_ui();
  };
  while (rows > 1) {
    if (room() < 2) Reduce(x);
    const std::uint64_t group = std::max<std::uint64_t>(room(), 2);
    x = {x.type, tape_.Sum(x.value, rows, group), SumOf(x.bounds, group)};
    rows = DivideRoundingUp(rows, group);
  }
  return x;
}

}  // namespace duet
