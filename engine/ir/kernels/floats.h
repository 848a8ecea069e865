// Kernels on floats. Only those named for the CPU take a time that may depend on the values.
#pragma once

#include "engine/ir/kernels/float_arithmetic.h"

namespace duet::DUET_ISA {

template <typename F>
using BitsOfFloat = typename FloatBits<F>::Bits;

// See circuit/floats.h for NaNs.
template <typename F>
F Canonical(F x) {
  return x == x ? x : std::numeric_limits<F>::quiet_NaN();  // NOLINT(misc-redundant-expression)
}

template <typename F, typename Operation>
void FloatsOnCpu(const WordCall& call, std::size_t rows) {
  ForEachLane<F, F>(call, rows, [](F a, F b) { return Canonical<F>(Operation()(a, b)); });
}

template <typename F, typename Comparison>
void CompareOnCpu(const WordCall& call, std::size_t rows) {
  ForEachLane<std::uint8_t, F>(call, rows, [](F a, F b) { return Comparison()(a, b); });
}

// GCC 12 leaves std::sqrt of a double as a call here.
template <typename F>
void RootsOnCpu(const WordCall& call, std::size_t rows) {
  ForEachLane<F, F>(call, rows, [](F a) {
    if constexpr (std::is_same_v<F, float>) return Canonical(__builtin_sqrtf(a));
    return Canonical<F>(__builtin_sqrt(a));
  });
}

template <typename F, auto kOperation>
void OnFloatBits(const WordCall& call, std::size_t rows) {
  using Bits = BitsOfFloat<F>;
  ForEachLane<Bits, Bits>(call, rows, [](Bits a, Bits b) { return kOperation(a, b); });
}

template <typename F>
void RootsOfFloats(const WordCall& call, std::size_t rows) {
  using Bits = BitsOfFloat<F>;
  ForEachLane<Bits, Bits>(call, rows, [](Bits a) { return FloatArithmetic<F>::SquareRoot(a); });
}

template <typename F, typename Comparison>
void CompareFloats(const WordCall& call, std::size_t rows) {
  using Float = FloatBits<F>;
  using Bits = BitsOfFloat<F>;
  ForEachLane<std::uint8_t, Bits>(call, rows, [](Bits a, Bits b) {
    const auto rank = [](Bits x) {
      return static_cast<typename Float::Integer>(NegatedBy(Float::Below(x, 0), Float::SizeOf(x)));
    };
    const Bits is_nan = Float::NanIn(Greater(Float::SizeOf(a), Float::SizeOf(b)));
    return AllIf<Bits>(Comparison()(rank(a), rank(b))) & ~is_nan & 1;
  });
}

template <typename F>
void NegateFloats(const WordCall& call, std::size_t rows) {
  using Float = FloatBits<F>;
  using Bits = BitsOfFloat<F>;
  ForEachLane<Bits, Bits>(call, rows,
                          [](Bits a) { return (a ^ Float::kSign) & ~(Float::NanIn(Float::SizeOf(a)) & Float::kSign); });
}

template <typename F>
void AbsFloats(const WordCall& call, std::size_t rows) {
  using Bits = BitsOfFloat<F>;
  ForEachLane<Bits, Bits>(call, rows, [](Bits a) { return FloatBits<F>::SizeOf(a); });
}

template <typename ToFloat, typename FromFloat>
void FloatsOfFloats(const WordCall& call, std::size_t rows) {
  using To = FloatBits<ToFloat>;
  using From = FloatBits<FromFloat>;
  using Bits = typename To::Bits;
  ForEachLane<Bits, typename From::Bits>(call, rows, [](typename From::Bits a) {
    const auto size = From::SizeOf(a);
    const auto [exponent, significand] = From::PartsOf(size);
    constexpr unsigned kDropped = 61 - To::kPlaces;
    const std::uint64_t leading = std::uint64_t{significand} << (63 - From::kPlaces);
    const auto longer = static_cast<Bits>(leading >> kDropped) | (AllIf<Bits>(leading << (64 - kDropped) != 0) & 1);
    return To::WithCases(AllIf<Bits>(size != a) & To::kSign, To::Rounded(exponent - From::kBias + To::kBias, longer),
                         AllIf<Bits>(size == 0), AllIf<Bits>(size == From::kInfinity),
                         AllIf<Bits>(size > From::kInfinity));
  });
}

template <typename F, typename T>
void FloatsOfIntegers(const WordCall& call, std::size_t rows) {
  using Bits = BitsOfFloat<F>;
  using Word = std::uint64_t;
  ForEachLane<Bits, T>(call, rows, [sign = Word{SignOf<T>(call)}](T a) {
    const Word is_negative = AllIf<Word>((a & sign) != 0);
    Word magnitude = NegatedBy(is_negative, (a ^ sign) - sign);
    if constexpr (sizeof(F) < sizeof(double)) {
      // It must not be rounded twice, so the bits that a double lacks become one.
      const Word lost = AllIf<Word>(magnitude >> 53 != 0) & 0x7ff;
      magnitude = (magnitude | ((magnitude & lost) + lost)) & ~lost;
    }
    return FloatBits<F>::Of(static_cast<F>(FloatBits<double>::FromUnsigned(magnitude))) |
           (static_cast<Bits>(is_negative) & FloatBits<F>::kSign);
  });
}

template <typename T, typename F>
void IntegersOfFloats(const WordCall& call, std::size_t rows) {
  using Float = FloatBits<F>;
  using Bits = BitsOfFloat<F>;
  using Word = std::conditional_t<(sizeof(T) > sizeof(Bits)), T, Bits>;
  const std::uint32_t magnitude_bits = call.width - (call.is_signed ? 1 : 0);
  const Bits limit = Float::kOne + magnitude_bits * Float::kNormal;
  const Word most = MaskOf<Word>(magnitude_bits);
  ForEachLane<T, Bits>(
      call, rows, [=, if_signed = AllIf<Word>(call.is_signed), mask = MaskOf<Word>(call.width)](Bits a) {
        const Bits size = Float::SizeOf(a);
        const Word is_negative = AllIf<Word>(size != a);
        const Word magnitude =
            ChooseBy(AllIf<Word>(size < limit), Float::template WholePart<Word>(size), most - is_negative);
        return NegatedBy(is_negative, magnitude) & mask & (if_signed | ~is_negative) &
               AllIf<Word>(size <= Float::kInfinity);
      });
}

}  // namespace duet::DUET_ISA
