#include "engine/arithmetic/integers.h"

#include <algorithm>
#include <utility>

#include "engine/arithmetic/wrapping_product.h"

namespace duet {
namespace {

bool IsWide(const Number& x) { return x.type.width > kWordOfNumber; }
bool IsReduced(const Number& x) { return x.bounds().IsWithin(Bounds::Of(x.type)); }
bool IsOneDigit(const Number& x) { return x.bounds().IsWithin(Bounds::Of(kBool)); }
Bounds BoundsOnceReduced(const Number& x) { return IsReduced(x) ? x.bounds() : Bounds::Of(x.type); }
Spot OnlyLimb(const Number& x) { return x.value.limbs.at(0).value; }

// Whether `constant` has no bit set among those that x may have.
bool IsAboveBitsOf(const Number& constant, const Number& x) {
  return constant.bounds().low == constant.bounds().high && x.bounds().low >= 0 &&
         BitsOfValue(constant.bounds().low, WidthOf(x.bounds().high)) == 0;
}

Number Truth(Spot digit) { return {kBool, LimbSum::Of({digit, Bounds::Of(kBool)}), {digit}}; }

}  // namespace

Number Integers::Constant(Type type, const mpz_class& number) {
  if (type.is_field()) return Number::InField(type, tape_.Constant(number, FieldOfType(type)));
  return {type, limbs_.Constant(number)};
}

Number Integers::FromPublic(Type type, std::span<const Spot> words, const Bounds& bounds) {
  LimbSum integer{{}, bounds};
  std::uint32_t shift = 0;
  for (const Spot word : words.first(words.size() - 1))
    integer.limbs[std::exchange(shift, shift + kWordOfNumber)] = {word, Bounds::Of(Unsigned(kWordOfNumber))};
  Spot last = words.back();
  if (const std::uint32_t bits = std::min(type.width - shift, kWordOfNumber); bounds.low < 0)
    last = tape_.Linear({{last, 1}, {tape_.BitOf(last, bits - 1), -TwoTo(bits)}});
  integer.limbs[shift] = {last, QuotientOf(bounds, shift)};
  return Typed(type, std::move(integer));
}

Number Integers::FromDigits(Type type, Digits digits) {
  LimbSum integer = limbs_.Merged(limbs_.FromDigits(digits, type.is_signed(), kWordOfNumber));
  return {type, std::move(integer), std::move(digits)};
}

Number Integers::Typed(Type type, LimbSum integer) {
  Number x{type, limbs_.Merged(std::move(integer))};
  if (IsReduced(x)) return x;
  x.value = limbs_.LowLimbs(std::move(x.value), type.width);
  if (!IsWide(x) && !x.value.is_one_limb()) Reduce(x);
  return x;
}

LimbSum Integers::AboveLeast(const LimbSum& integer, Type type) {
  return limbs_.Gap(integer, limbs_.Constant(Bounds::Of(type).low));
}

Number Integers::FromAboveLeast(const LimbSum& integer, Type type) {
  return {type, limbs_.Add(integer, limbs_.Constant(Bounds::Of(type).low))};
}

void Integers::Reduce(Number& x) {
  if (x.type.is_field() || IsReduced(x)) return;
  x = FromAboveLeast(limbs_.Divide(AboveLeast(x.value, x.type), x.type.width).low, x.type);
}

Spot Integers::Element(Number& x) {
  Reduce(x);
  return limbs_.Element(x.value);
}

bool Integers::HasFreeDigits(const Number& x) const {
  return !x.digits.empty() || limbs_.IsPublic(x.value) || IsOneDigit(x);
}

Digits Integers::Resized(Digits digits, std::uint32_t count, bool is_signed) {
  if (count == digits.size()) return digits;
  digits.resize(count, is_signed ? Spot{digits.back()} : tape_.Constant(0));
  return digits;
}

const Digits& Integers::DigitsOf(Number& x) {
  if (!x.digits.empty()) return x.digits;
  Digits digits = IsOneDigit(x) ? Digits{limbs_.Element(x.value)}
                                : limbs_.LowDigits(x.value, std::min(x.bounds().bits(), x.type.width));
  digits = Resized(std::move(digits), x.type.width, x.bounds().low < 0);
  if (IsReduced(x)) {
    x.digits = std::move(digits);
  } else {
    x = FromDigits(x.type, std::move(digits));
  }
  return x.digits;
}

Number Integers::Cast(Number& x, Type type) {
  if (type.is_field()) return Number::InField(type, Element(x));
  if (type.width > x.type.width) Reduce(x);
  if (x.digits.empty()) return Typed(type, x.value);
  Digits digits = Resized(x.digits, type.width, x.type.is_signed());
  if (!x.bounds().IsWithin(Bounds::Of(type))) return FromDigits(type, std::move(digits));
  return {type, limbs_.Merged(x.value), std::move(digits)};
}

CheckedCast Integers::CastAndCheck(Number& x, Type type) {
  Reduce(x);
  if (x.bounds().IsWithin(Bounds::Of(type))) return {Cast(x, type), Constant(kBool, 0)};
  if (x.digits.empty()) {
    const auto [low, has_changed] = limbs_.Truncate(AboveLeast(x.value, type), type.width);
    return {FromAboveLeast(low, type), Truth(has_changed)};
  }
  Number cast = Cast(x, type);
  const std::uint32_t count = std::max(x.bounds().bits(), type.width) + 1;
  const auto high_digits = [&](const Number& number) {
    const Digits all = Resized(number.digits, count, number.type.is_signed());
    return Digits(all.begin() + type.width, all.end());
  };
  const Digits own = high_digits(x);
  const Spot fits = AreSame(tape_, own, high_digits(cast));
  return {std::move(cast), Truth(Flipped(tape_, fits))};
}

Number Integers::BitsFrom(Number& x, std::uint32_t first_bit, Type type) {
  if (first_bit == 0) return Cast(x, type);
  if (x.digits.empty()) return Typed(type, limbs_.Divide(x.value, first_bit).high);
  return FromDigits(type, {x.digits.begin() + first_bit, x.digits.begin() + first_bit + type.width});
}

void Integers::ReduceToFit(Number& x, Number& y, const std::function<Bounds()>& bounds) {
  const bool x_first = x.bounds().size() >= y.bounds().size();
  for (Number* operand : {x_first ? &x : &y, x_first ? &y : &x}) {
    if (!Fits(bounds())) Reduce(*operand);
  }
}

void Integers::Cut(Number& x) {
  if (!x.digits.empty())
    x.value.limbs =
        limbs_.FromDigits(std::span(x.digits).first(x.bounds().bits()), x.bounds().low < 0, kCutLimbBits).limbs;
  x.value = limbs_.Cut(std::move(x.value));
}

void Integers::CutToFit(Number& x, Number& y) {
  const auto rank = [&](const Number& factor) { return std::pair(HasFreeDigits(factor), factor.value.limb_size()); };
  const bool x_first = rank(x) >= rank(y);
  for (Number* factor : {x_first ? &x : &y, x_first ? &y : &x}) {
    if (!limbs_.CanMultiply(x.value, y.value)) Cut(*factor);
  }
}

Number Integers::Add(Number& x, Number& y, int sign) {
  if (x.type.is_field()) return Number::InField(x.type, tape_.Linear({{OnlyLimb(x), 1}, {OnlyLimb(y), sign}}));
  if (!IsWide(x)) ReduceToFit(x, y, [&] { return sign > 0 ? x.bounds() + y.bounds() : x.bounds() - y.bounds(); });
  return Typed(x.type, limbs_.Add(x.value, y.value, sign));
}

Number Integers::Multiply(Number& x, Number& y) {
  if (x.type.is_field()) return Number::InField(x.type, tape_.Times(OnlyLimb(x), OnlyLimb(y)));
  if (IsWide(x)) {
    CutToFit(x, y);
  } else if (Fits(x.bounds() * y.bounds()) || Fits(BoundsOnceReduced(x) * BoundsOnceReduced(y))) {
    ReduceToFit(x, y, [&] { return x.bounds() * y.bounds(); });
  } else {
    const std::uint64_t rows = std::max(tape_[OnlyLimb(x)].rows, tape_[OnlyLimb(y)].rows);
    DigitsOf(x);
    return {x.type, LimbSum::Of(WrappingProduct(tape_, masker_, x.digits, DigitsOf(y), rows))};
  }
  return Typed(x.type, limbs_.Multiply(x.value, y.value));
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

Number Integers::Equal(Number& x, Number& y) {
  if (HasFreeDigits(x) && HasFreeDigits(y)) {
    DigitsOf(x);
    return Truth(AreSame(tape_, x.digits, DigitsOf(y)));
  }
  const LimbSum gap = limbs_.Gap(x.value, y.value);
  return Truth(limbs_.IsZero(gap, std::min(gap.bounds.bits_to_tell_zero(), x.type.width)));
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
  const LimbSum gap = limbs_.Gap(x.value, y.value);
  const LimbSum sign = limbs_.Divide(gap, WidthOf(gap.bounds.size())).high;
  return Truth(tape_.Linear({{limbs_.Element(sign), -1}}));
}

Number Integers::Select(Number& condition, const Number& chosen, const Number& otherwise) {
  const Spot digit = DigitsOf(condition)[0];
  return Typed(chosen.type, limbs_.Select(digit, chosen.value, otherwise.value));
}

Number Integers::Gather(const std::vector<NumberPiece>& pieces) {
  const Type type = pieces.at(0).number->type;
  const bool keeps_digits =
      !type.is_field() && std::ranges::all_of(pieces, [&](const auto& piece) { return HasFreeDigits(*piece.number); });
  std::vector<LimbSumPiece> values;
  values.reserve(pieces.size());
  for (const auto& [number, rows] : pieces) {
    if (keeps_digits) DigitsOf(*number);
    values.push_back({&number->value, rows});
  }
  Number all{type, limbs_.Gather(values)};
  if (!keeps_digits) return all;
  for (std::uint32_t i = 0; i < all.bounds().bits(); ++i) {
    std::vector<ViewPiece> digit;
    digit.reserve(pieces.size());
    for (const auto& [number, rows] : pieces) digit.emplace_back(rows).node = number->digits.at(i);
    all.digits.push_back(tape_.Gather(std::move(digit)));
  }
  all.digits = Resized(std::move(all.digits), type.width, all.bounds().low < 0);
  return all;
}

Number Integers::Sum(Number x, std::uint64_t rows) {
  if (x.type.is_field()) return Number::InField(x.type, tape_.Sum(OnlyLimb(x), rows, rows));
  const auto room = [&] {
    const mpz_class size = std::max<mpz_class>(x.value.limb_size(), 1);
    return std::min<mpz_class>(TwoTo(masker_.maskable_bits()) / size, rows).get_ui();
  };
  while (rows > 1) {
    if (room() < 2) IsWide(x) ? Cut(x) : Reduce(x);
    const std::uint64_t group = std::max<std::uint64_t>(room(), 2);
    x = Typed(x.type, limbs_.Sum(x.value, rows, group));
    rows = DivideRoundingUp(rows, group);
  }
  return x;
}

Number Integers::SumOfOne(const Number& x, std::uint64_t rows) {
  if (x.value.is_one_limb()) return {x.type, LimbSum::Of({tape_.Sum(OnlyLimb(x), rows, rows), x.bounds()})};
  return Sum(x, rows);
}

}  // namespace duet
