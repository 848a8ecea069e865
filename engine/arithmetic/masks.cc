#include "engine/arithmetic/masks.h"

#include <algorithm>

namespace duet {
namespace {

// The sum of such a mask and its integer is below p.
constexpr std::uint32_t kWidestMask = 127;
// The gap of two integers, from a multiple of a power of two below it, has up to this many bits more than their size.
constexpr std::uint32_t kGapBits = 3;

MaskedDigits DigitsBetween(const MaskedDigits& all, std::uint32_t first, std::uint32_t end) {
  return {{all.opened.begin() + first, all.opened.begin() + end}, {all.mask.begin() + first, all.mask.begin() + end}};
}

}  // namespace

std::uint32_t MaskableBits(std::uint32_t spare_bits) { return kWidestMask - kGapBits - spare_bits; }

Limb LimbOfDigits(Recorder& tape, std::span<const Spot> digits, bool is_signed) {
  Bounds bounds;
  Recorder::Multiples multiples;
  for (std::uint32_t i = 0; i < digits.size(); ++i) {
    const mpz_class weight = is_signed && i + 1 == digits.size() ? mpz_class(-TwoTo(i)) : TwoTo(i);
    multiples.emplace_back(digits[i], weight);
    const auto& digit = tape[digits[i]];
    if (digit.is_constant() && digit.constant == Block{}) continue;
    if (digit.is_constant() || weight < 0) bounds.low += weight;
    if (digit.is_constant() || weight > 0) bounds.high += weight;
  }
  return {tape.Linear(multiples), bounds};
}

MaskedDigits Masker::Mask(const Limb& x, std::uint32_t bits) {
  const mpz_class base = x.bounds.low - BitsOfValue(x.bounds.low, bits);
  const bool is_public = tape_[x.value].is_public;
  const std::uint64_t rows = tape_[x.value].rows;
  const std::uint32_t width = std::max(WidthOf(x.bounds.high - base), bits);
  if (width + (is_public ? 0 : spare_bits_) > kWidestMask)
    throw TooLarge("the job would open too many numbers of {} bits for their masks to hide them all; split it", width);
  MaskedDigits masked;
  Recorder::Multiples sum = {{x.value, 1}};
  for (std::uint32_t i = 0; i < bits; ++i) {
    masked.mask.push_back(is_public ? tape_.Constant(0) : tape_.Random(1, rows));
    sum.emplace_back(masked.mask.back(), TwoTo(i));
  }
  if (!is_public) sum.emplace_back(tape_.Random(width + spare_bits_ - bits, rows), TwoTo(bits));
  const Spot hidden = tape_.Linear(sum, -base);
  const Spot opened = is_public ? hidden : tape_.Open(hidden);
  for (std::uint32_t i = 0; i < bits; ++i) masked.opened.push_back(tape_.BitOf(opened, i));
  return masked;
}

HighAndLow<Limb> Masker::DivideRoughly(const Limb& x, const MaskedDigits& masked) {
  const auto bits = static_cast<std::uint32_t>(masked.opened.size());
  Recorder::Multiples multiples;
  for (std::uint32_t i = 0; i < bits; ++i)
    multiples.insert(multiples.end(), {{masked.opened[i], TwoTo(i)}, {masked.mask[i], -TwoTo(i)}});
  const Spot low = tape_.Linear(multiples);
  const mpz_class inverse = InverseInFp(TwoTo(bits));
  return {{tape_.Linear({{x.value, inverse}, {low, -inverse}}), QuotientOf(x.bounds, bits) + Bounds{0, 1}},
          {low, {1 - TwoTo(bits), TwoTo(bits) - 1}}};
}

HighAndLow<Limb> Masker::DivideRoughly(const Limb& x, std::uint32_t bits) {
  const Bounds quotient = QuotientOf(x.bounds, bits);
  if (tape_[x.value].is_public || quotient.low == quotient.high) return Divide(x, bits);
  return DivideRoughly(x, Mask(x, bits));
}

Spot Masker::Quotient(const Limb& x, std::uint32_t bits) {
  const Bounds quotient = QuotientOf(x.bounds, bits);
  if (quotient.low == quotient.high) return tape_.Constant(quotient.low);
  if (x.bounds.high - x.bounds.low == 1) return tape_.Linear({{x.value, 1}}, quotient.low - x.bounds.low);
  // Past the integer's own bits, the quotient only tells its sign.
  bits = std::min(bits, WidthOf(x.bounds.size()));
  const auto [known, is_new] = quotients_.try_emplace({x.value, bits});
  if (!is_new) return known->second;
  const MaskedDigits masked = Mask(x, bits);
  const Spot rough = DivideRoughly(x, masked).high.value;
  return known->second = tape_.Linear({{rough, 1}, {IsBelow(tape_, masked.opened, masked.mask), -1}});
}

HighAndLow<Limb> Masker::Divide(const Limb& x, std::uint32_t bits) {
  const Limb high{Quotient(x, bits), QuotientOf(x.bounds, bits)};
  const Bounds rest = x.bounds - high.bounds * Bounds{TwoTo(bits), TwoTo(bits)};
  return {high,
          {tape_.Linear({{x.value, 1}, {high.value, -TwoTo(bits)}}),
           high.bounds.low == high.bounds.high ? rest : Bounds{0, TwoTo(bits) - 1}}};
}

Truncated<Limb> Masker::Truncate(const Limb& x, std::uint32_t bits) {
  const Bounds quotient = QuotientOf(x.bounds, bits);
  if (quotient.IsWithin({0, 1}) || quotient.IsWithin({-1, 0})) {
    const auto [high, low] = Divide(x, bits);
    return {low, tape_.Linear({{high.value, quotient.low < 0 ? -1 : 1}})};
  }
  const std::uint32_t all_bits = bits + quotient.bits_to_tell_zero();
  const MaskedDigits all = Mask(x, all_bits);
  const MaskedDigits low = DigitsBetween(all, 0, bits);
  const MaskedDigits high = DigitsBetween(all, bits, all_bits);
  const Spot borrow = IsBelow(tape_, low.opened, low.mask);
  const Spot remainder = tape_.Linear({{DivideRoughly(x, low).low.value, 1}, {borrow, TwoTo(bits)}});
  return {{remainder, {0, TwoTo(bits) - 1}}, Flipped(tape_, AreSameAfterBorrow(tape_, high.opened, high.mask, borrow))};
}

}  // namespace duet
