// Arithmetic on floats in a time that does not depend on their values. It gives the CPU's results, but no subnormal
// enters or leaves a floating-point instruction, and no instruction divides or takes a root.
#pragma once

#include <cmath>
#include <utility>

#include "engine/ir/kernels/float_bits.h"

namespace duet::DUET_ISA {

template <typename F>
class FloatArithmetic : FloatBits<F> {
  using Base = FloatBits<F>;
  using Base::Below, Base::FromOneToTwo, Base::NanIn, Base::Of, Base::PartsOf, Base::PowerOfTwo, Base::Rounded,
      Base::SizeOf, Base::Value, Base::WithCases;
  using Base::kBias, Base::kInfinity, Base::kNan, Base::kNormal, Base::kOne, Base::kPlaces, Base::kSign, Base::kWidth;
  using typename Base::Integer;

 public:
  using typename Base::Bits;

  // Two small operands are scaled up, and their sum is scaled down again exactly. Beside an operand that is not small,
  // a subnormal cannot change the sum, and neither can the least normal floats that then stand for it.
  static Bits Add(Bits a, Bits b) {
    constexpr Bits kScale = kWidth * kNormal;  // A power of two, so that one comparison serves both operands.
    const Bits are_small = Below(SizeOf(a | b), kScale);
    const Bits scale = are_small & kScale;
    const auto scaled = [&](Bits x) {
      const Bits is_subnormal = AllIf<Bits>((x & kInfinity) == 0);
      const Bits leading_one = is_subnormal & ((x & kSign) + scale + kNormal);
      return Value(x + scale + (is_subnormal & kNormal)) - Value(leading_one & are_small);
    };
    const Bits sum = Of(scaled(a) + scaled(b));
    const Bits least_normal = Below(SizeOf(sum), scale + kNormal) & are_small & (kScale + kNormal);
    const Bits size = Of(Value(SizeOf(sum)) + Value(least_normal)) - (scale | least_normal);
    return ChooseBy(NanIn(size), kNan, size | ((sum | (a & b)) & kSign));
  }

  static Bits Subtract(Bits a, Bits b) { return Add(a, b ^ kSign); }

#ifdef __FP_FAST_FMA
  // Where the lesser operand is subnormal or the product may be, that operand is scaled up. A product that belongs
  // below the least normal float is then added to that float in one step, which rounds it at the right place.
  static Bits Multiply(Bits a, Bits b) {
    constexpr Bits kScale = (kBias - 15) * kNormal;
    constexpr Bits kSquaresToZero = kOne - ((kBias + kPlaces) / 2 + 2) * kNormal;
    const Bits lesser = Lesser(SizeOf(a), SizeOf(b));
    const Bits greater = Greater(Greater(SizeOf(a), SizeOf(b)), kSquaresToZero);
    const Bits is_subnormal = Below(lesser, kNormal);
    const Bits is_scaled = is_subnormal | Below(lesser, kOne + 2 * kNormal - greater);
    const Bits leading_one = is_subnormal & (kScale + kNormal);
    const Bits scale = is_scaled & kScale;
    const F scaled = Value(lesser + (scale | leading_one)) - Value(leading_one);
    const Bits product = SizeOf(Of(scaled * Value(greater)));
    const Bits least_normal = Below(product, kScale + kNormal) & is_scaled & (kScale + kNormal);
    const Bits size = Of(std::fma(scaled, Value(greater), Value(least_normal))) -
                      ((scale | least_normal) & Below(product, kInfinity));
    return ChooseBy(NanIn(product), kNan, size | ((a ^ b) & kSign));
  }
#else
  // The low bits of the significands' exact product tell which way their product as floats was rounded.
  static Bits Multiply(Bits a, Bits b) {
    const auto [x, y] = std::pair(PartsOf(SizeOf(a)), PartsOf(SizeOf(b)));
    const Bits product = Of(FromOneToTwo(x.significand) * FromOneToTwo(y.significand));
    const Bits carry = (product - kOne) >> kPlaces;
    const Bits significand = (product & (kNormal - 1)) | kNormal;
    const Bits error = x.significand * y.significand - (significand << (kPlaces + carry));
    const Bits size = Rounded(x.exponent + y.exponent - kBias + static_cast<Integer>(carry),
                              4 * significand + Below(error, 0) - Below(0, error));
    const Bits is_zero = AllIf<Bits>(Lesser(SizeOf(a), SizeOf(b)) == 0);
    const Bits greater = Greater(SizeOf(a), SizeOf(b));
    const Bits is_infinite = AllIf<Bits>(greater == kInfinity);
    return WithCases((a ^ b) & kSign, size, is_zero, is_infinite, NanIn(greater) | (is_zero & is_infinite));
  }
#endif

  static Bits Divide(Bits a, Bits b) {
    const auto [x, y] = std::pair(PartsOf(SizeOf(a)), PartsOf(SizeOf(b)));
    const Bits doubles = Below(x.significand, y.significand) & 1;
    const F reciprocal = Base::Reciprocal(FromOneToTwo(y.significand));
    const Bits dividend = x.significand << (kPlaces + 1 + doubles);
    const Bits quotient =
        Corrected(Doubled(x.significand, doubles) * reciprocal, reciprocal * PowerOfTwo(-Integer{kPlaces}),
                  [&](Bits guess) { return dividend - guess * y.significand; });
    const Bits size = Rounded(x.exponent - y.exponent + kBias - static_cast<Integer>(doubles), quotient);
    const Bits is_zero = AllIf<Bits>(SizeOf(a) == 0) | AllIf<Bits>(SizeOf(b) == kInfinity);
    const Bits is_infinite = AllIf<Bits>(SizeOf(a) == kInfinity) | AllIf<Bits>(SizeOf(b) == 0);
    return WithCases((a ^ b) & kSign, size, is_zero, is_infinite,
                     NanIn(Greater(SizeOf(a), SizeOf(b))) | (is_zero & is_infinite));
  }

  static Bits SquareRoot(Bits a) {
    const auto x = PartsOf(SizeOf(a));
    const Bits doubles = (x.exponent + kBias) & 1;
    const F value = Doubled(x.significand, doubles);
    const F reciprocal = Base::ReciprocalRoot(value);
    const Bits square = x.significand << (kPlaces + 2 + doubles);
    const Bits root = Corrected(value * reciprocal, reciprocal * PowerOfTwo(-Integer{kPlaces} - 2),
                                [&](Bits guess) { return square - guess * guess; });
    const Bits is_zero = AllIf<Bits>(SizeOf(a) == 0);
    return WithCases(a & kSign, Rounded((x.exponent + kBias) >> 1, root), is_zero, AllIf<Bits>(a == kInfinity),
                     AllIf<Bits>(a > kInfinity) & ~is_zero);
  }

 private:
  static F Doubled(Bits significand, Bits times) { return Value(Of(FromOneToTwo(significand)) + times * kNormal); }

  // From an estimate of a result between 1 and 2, the exact significand as Rounded takes it. `remainder` gives what a
  // guess with one more bit than a significand leaves over. That is small, so its low bits are all of it, and times
  // `slope` it is how far the guess is out.
  static Bits Corrected(F estimate, F slope, const auto& remainder) {
    constexpr Integer kDropped = kWidth - kPlaces + 1;
    const Bits guess = 2 * (Lesser(Greater(Of(estimate), kOne), kOne + kNormal) - kOne + kNormal);
    const F left_over = Base::FromSmall(static_cast<Integer>(remainder(guess)) >> kDropped);
    const Bits nearest = guess + Base::NearestSmall(left_over * PowerOfTwo(kDropped) * slope);
    const Bits rest = remainder(nearest);
    return 2 * (nearest + Below(rest, 0)) - AllIf<Bits>(rest != 0);
  }
};

}  // namespace duet::DUET_ISA
