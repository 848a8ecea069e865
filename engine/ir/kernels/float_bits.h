// The bits of an IEEE 754 float, and the steps that kernels on floats and on quotients share. No subnormal enters or
// leaves a floating-point instruction here, and none of those divides.
#pragma once

#include <bit>
#include <limits>

#include "engine/ir/kernels/lanes.h"

namespace duet::DUET_ISA {

template <typename F>
struct FloatBits {
  using Bits = std::conditional_t<sizeof(F) == sizeof(std::uint32_t), std::uint32_t, std::uint64_t>;
  using Integer = std::make_signed_t<Bits>;

  static constexpr unsigned kWidth = kBitsIn<F>;
  static constexpr unsigned kPlaces = std::numeric_limits<F>::digits - 1;  // After the point.
  static constexpr Integer kBias = std::numeric_limits<F>::max_exponent - 1;
  static constexpr Bits kSign = Bits{1} << (kWidth - 1);
  // The least normal float. It is also one step of the exponent, and a significand's leading one.
  static constexpr Bits kNormal = Bits{1} << kPlaces;
  static constexpr Bits kOne = kBias * kNormal;
  static constexpr Bits kInfinity = kSign - kNormal;
  static constexpr Bits kNan = kInfinity + kNormal / 2;  // See circuit/floats.h.
  // Each of Newton's steps doubles the four bits that a first guess has right.
  static constexpr int kNewtonSteps = kWidth == 32 ? 3 : 4;

  static constexpr F Value(Bits bits) { return std::bit_cast<F>(bits); }
  static constexpr Bits Of(F value) { return std::bit_cast<Bits>(value); }
  static constexpr F PowerOfTwo(Integer exponent) { return Value(static_cast<Bits>(kBias + exponent) << kPlaces); }
  // A size is the bits of a magnitude, and sizes are in the order of their magnitudes.
  static Bits SizeOf(Bits bits) { return bits & ~kSign; }
  // All ones if the one size is less.
  static Bits Below(Bits size, Bits other) {
    return AllIf<Bits>(static_cast<Integer>(size) < static_cast<Integer>(other));
  }
  static Bits NanIn(Bits size) { return Below(kInfinity, size); }

  // The value is significand * 2^(exponent - kBias - kPlaces). A subnormal is normalised like any other.
  struct Parts {
    Integer exponent;
    Bits significand;
  };

  // The parts of zero, an infinity or a NaN are those of some number.
  static Parts PartsOf(Bits size) {
    const Bits is_subnormal = Below(size, kNormal);
    const Bits normal = ChooseBy(is_subnormal, Of(FromOneToTwo(size) - 1), size);
    return {static_cast<Integer>((normal >> kPlaces) - (is_subnormal & (kBias - 1))),
            (normal & (kNormal - 1)) | kNormal};
  }
  static F FromOneToTwo(Bits significand) { return Value((significand & (kNormal - 1)) | kOne); }

  // The size nearest to a significand with two more bits, of which the last is set if anything was left over.
  static Bits Rounded(Integer exponent, Bits longer) {
    const Bits below_half = Lesser<Integer>(Greater<Integer>(2 - exponent, 1), kWidth - 1);
    const Bits halves = longer >> below_half;
    const Bits breaks_tie = AllIf<Bits>(halves << below_half != longer) | halves >> 1;
    const Bits kept = (halves + (breaks_tie & 1)) >> 1;
    const Bits steps = Lesser(Greater<Integer>(exponent - 1, 0), 2 * kBias);
    return Lesser<Bits>(steps * kNormal + kept, kInfinity);
  }

  // Each of the three cases is all ones where it holds, and overrules those before it.
  static Bits WithCases(Bits sign, Bits size, Bits is_zero, Bits is_infinite, Bits is_nan) {
    return ChooseBy(is_nan, kNan, sign | ChooseBy(is_infinite, kInfinity, size & ~is_zero));
  }

  // These two are for integers, in two's complement, of less than 2^(kPlaces - 1). Added to this number, such an
  // integer lies in the low bits of the sum.
  static constexpr F kIntegerOffset = F{1.5} * kNormal;
  static F FromSmall(Bits integer) { return Value(Of(kIntegerOffset) + integer) - kIntegerOffset; }
  static Bits NearestSmall(F value) { return Of(value + kIntegerOffset) - Of(kIntegerOffset); }

  // Where the CPU has no instruction for these two, a compiler's own conversion branches.
  static F FromUnsigned(Bits integer) {
#ifdef __AVX512DQ__
    return static_cast<F>(integer);
#else
    return FromSmall(integer >> kWidth / 2) * PowerOfTwo(kWidth / 2) + FromSmall(integer & MaskOf<Bits>(kWidth / 2));
#endif
  }
  static Bits ToUnsigned(F value) {
#ifdef __AVX512DQ__
    return static_cast<Bits>(value);
#else
    return WholePart<Bits>(Of(value));
#endif
  }

  // Of a size that T holds. T has at least the float's bits.
  template <typename T>
  static T WholePart(Bits size) {
    const T leading = T{size | kNormal} << (kBitsIn<T> - 1 - kPlaces);
    return (leading >> ((kBitsIn<T> - 1 + kBias - (size >> kPlaces)) % kBitsIn<T>)) & AllIf<T>(size >= kOne);
  }

  // These two are within a few units of the last place, for a positive value that is far from both ends of the range.
  // A float's bits are nearly its logarithm, so negating or halving them gives a first guess within 6%.
  static F Reciprocal(F value) {
    F guess = Value(2 * kOne - kNormal / 10 - Of(value));
#pragma GCC unroll 4
    for (int step = 0; step < kNewtonSteps; ++step) guess *= 2 - value * guess;
    return guess;
  }
  static F ReciprocalRoot(F value) {
    F guess = Value(kOne / 2 * 3 - kNormal / 15 - Of(value) / 2);
#pragma GCC unroll 4
    for (int step = 0; step < kNewtonSteps; ++step) guess *= F{1.5} - F{0.5} * value * guess * guess;
    return guess;
  }
};

}  // namespace duet::DUET_ISA
