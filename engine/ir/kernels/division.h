// Division of integers of up to 128 bits, in a time that does not depend on their values.
//
// A product of floats with the divisor's reciprocal estimates the quotient. The reciprocal is made a little too small,
// so that no estimate is too large, and what each leaves over is exact and is divided in turn. After the last, less
// than twice the divisor is left.
#pragma once

#include "engine/ir/kernels/float_bits.h"

namespace duet::DUET_ISA {

// The roundings of an estimate add up to less than 10 halves of a unit in the last place, and this takes off 16. So an
// estimate is short by less than 2^(4 - kPlaces) of itself.
template <typename F>
F LowReciprocal(F divisor) {
  using Float = FloatBits<F>;
  return Float::Reciprocal(divisor) * (1 - Float::PowerOfTwo(3 - static_cast<int>(Float::kPlaces)));
}

// The quotient, or one less.
template <typename T>
T NearQuotient(T dividend, T divisor) {
  if constexpr (sizeof(T) <= sizeof(std::uint16_t)) {
    return static_cast<T>(
        static_cast<std::int32_t>(static_cast<float>(dividend) * LowReciprocal(static_cast<float>(divisor))));
  } else if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
    using Float = FloatBits<std::conditional_t<sizeof(T) == sizeof(float), float, double>>;
    const auto reciprocal = LowReciprocal(Float::FromUnsigned(divisor));
    const T first = Float::ToUnsigned(Float::FromUnsigned(dividend) * reciprocal);
    return first + Float::ToUnsigned(Float::FromUnsigned(dividend - first * divisor) * reciprocal);
  } else {
    using Float = FloatBits<double>;
    const auto as_double = [](Wide value) {
      return Float::FromUnsigned(value.high) * Float::PowerOfTwo(64) + Float::FromUnsigned(value.low);
    };
    const double reciprocal = LowReciprocal(as_double(divisor));
    constexpr int kDigitBits = 43;
    Wide quotient;
#pragma GCC unroll 3
    for (int place = 2 * kDigitBits; place >= 0; place -= kDigitBits) {
      const Wide digit = Float::ToUnsigned(as_double(dividend) * reciprocal * Float::PowerOfTwo(-place));
      dividend = dividend - (digit * divisor << place);
      quotient = quotient + (digit << place);
    }
    return quotient;
  }
}

// See circuit/divider.h for a divisor of zero.
template <typename T, bool kRemainder>
void DivideWords(const WordCall& call, std::size_t rows) {
  ForEachLane<T, T>(call, rows, [sign = SignOf<T>(call), mask = MaskOf<T>(call.width)](T a, T b) {
    const auto is_negative = [&](T value) { return AllIf<T>((value & sign) != 0); };
    const T by_zero = AllIf<T>(b == 0);
    const T dividend = NegatedBy(is_negative(a), a) & mask;
    const T divisor = NegatedBy(is_negative(b), b) & mask;
    const T near = NearQuotient<T>(dividend, divisor - by_zero);
    const auto rest = static_cast<T>(dividend - Promoted<T>{near} * divisor);
    const T is_short = AllIf<T>(!(rest < divisor));
    if (kRemainder) return static_cast<T>(NegatedBy<T>(is_negative(a), rest - (divisor & is_short)) & mask);
    return static_cast<T>((NegatedBy<T>(is_negative(a ^ b), near - is_short) | by_zero) & mask);
  });
}

}  // namespace duet::DUET_ISA
