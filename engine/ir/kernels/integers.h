// Kernels on bools and integers of up to 128 bits. T is the type of a lane.
#pragma once

#include <algorithm>

#include "engine/ir/kernels/lanes.h"
#include "engine/values/bit_string.h"

namespace duet::DUET_ISA {

template <typename T, typename Operation>
void Wrapping(const WordCall& call, std::size_t rows) {
  ForEachLane<T, T>(call, rows,
                    [mask = MaskOf<T>(call.width)](Promoted<T> a, Promoted<T> b) { return Operation()(a, b) & mask; });
}

template <typename T>
void NotWords(const WordCall& call, std::size_t rows) {
  ForEachLane<T, T>(call, rows, [mask = MaskOf<T>(call.width)](T a) { return a ^ mask; });
}

template <typename T>
void SelectWords(const WordCall& call, std::size_t rows) {
  ForEachLane<T, std::uint8_t, T>(
      call, rows, [](std::uint8_t bit, T a, T b) { return ChooseBy(static_cast<T>(Promoted<T>{} - bit), a, b); });
}

template <typename T, typename Comparison>
void CompareWords(const WordCall& call, std::size_t rows) {
  ForEachLane<std::uint8_t, T>(call, rows, [sign = SignOf<T>(call)](T a, T b) {
    return Comparison()(static_cast<T>(a ^ sign), static_cast<T>(b ^ sign));
  });
}

template <typename T>
void AbsWords(const WordCall& call, std::size_t rows) {
  ForEachLane<T, T>(call, rows, [sign = SignOf<T>(call), mask = MaskOf<T>(call.width)](T a) {
    return NegatedBy(AllIf<T>((a & sign) != 0), a) & mask;
  });
}

template <typename T, typename Amount, bool kLeft>
void ShiftWords(const WordCall& call, std::size_t rows) {
  ForEachLane<T, T, Amount>(
      call, rows, [sign = SignOf<T>(call), mask = MaskOf<T>(call.width), width = call.width](T a, Amount amount) {
        const auto places = static_cast<unsigned>(amount) % kBitsIn<T>;
        const T stays = AllIf<T>(amount < width);
        if (kLeft) return static_cast<T>(Promoted<T>{a} << places & mask & stays);
        const auto fill = static_cast<T>(AllIf<T>((a & sign) != 0) & mask);
        return static_cast<T>(((a ^ fill) >> places & stays) ^ fill);
      });
}

template <typename T>
void CountOnes(const WordCall& call, std::size_t rows) {
  ForEachLane<std::uint32_t, T>(call, rows, [](T a) {
    return OnesIn(static_cast<std::uint64_t>(a)) + OnesIn(static_cast<std::uint64_t>(Wide{a} >> 64));
  });
}

template <typename T>
void KeepHighestBit(const WordCall& call, std::size_t rows) {
  ForEachLane<T, T>(call, rows, [](T a) {
    for (std::size_t places = 1; places < kBitsIn<T>; places *= 2) a = a | a >> places;
    return a ^ (a >> 1);
  });
}

// A cast between integers, or a field.
template <typename To, typename From>
void ConvertWords(const WordCall& call, std::size_t rows) {
  const To mask = MaskOf<To>(call.width);
  if (call.shift != 0)
    return ForEachLane<To, From>(call, rows, [=, shift = call.shift](From a) { return (a >> shift) & mask; });
  ForEachLane<To, From>(call, rows, [=, sign = static_cast<To>(SignOf<From>(call))](From a) {
    return (static_cast<Promoted<To>>(static_cast<To>(a) ^ sign) - sign) & mask;
  });
}

// Raised by the most that the type allows below zero, a value that fits is at most the size of that range.
template <typename T>
void OverflowWords(const WordCall& call, std::size_t rows) {
  const T sign = SignOf<T>(call);
  const std::uint32_t magnitude_bits = std::min(call.shift, call.operand_width - (call.is_signed ? 1 : 0));
  const T most = MaskOf<T>(magnitude_bits);
  const T below = call.allows_negative && call.is_signed ? static_cast<T>(most + 1) : T{};
  ForEachLane<std::uint8_t, T>(call, rows, [=](T a) {
    return static_cast<T>(most + below) < static_cast<T>(static_cast<Promoted<T>>(a ^ sign) - (sign - below));
  });
}

template <typename To, typename From>
void PackPart(const WordCall& call, std::size_t rows) {
  To* const out = reinterpret_cast<To*>(call.out);
  const From* const part = reinterpret_cast<const From*>(call.in[0]);
  const To kept = MaskOf<To>(call.shift);
  for (std::size_t row = 0, shift = call.shift; row < rows; ++row)
    out[row] = static_cast<To>((out[row] & kept) | static_cast<Promoted<To>>(part[row]) << shift);
}

// The high words of WordKernelSet.
template <typename T>
void ForEachHighWord(const WordCall& call, std::size_t rows, const auto high_word) {
  if (call.width > 1) return ForEachLane<T, T>(call, rows, [=](T a, T b, T more) { return more + high_word(a, b); });
  ForEachLane<std::uint8_t, T>(call, rows,
                               [=](T a, T b, T more) { return static_cast<T>(more + high_word(a, b)) != 0; });
}

// A sum is below its first operand if the second is negative or if it wrapped upward.
template <typename T, bool kSubtracts>
void HighWordsOfSums(const WordCall& call, std::size_t rows) {
  ForEachHighWord<T>(call, rows, [sign = SignOf<T>(call)](T a, T b) {
    const auto before = static_cast<T>(a ^ sign);
    const auto after = static_cast<T>(kSubtracts ? before - b : before + b);
    const T is_negative = AllIf<T>((b & sign) != 0);
    return static_cast<T>(kSubtracts ? AllIf<T>(after > before) - is_negative : is_negative - AllIf<T>(after < before));
  });
}

template <typename T, bool kIsSigned>
void HighWordsOfProducts(const WordCall& call, std::size_t rows) {
  ForEachHighWord<T>(call, rows, [](T a, T b) {
    const auto is_negative = [](T x) { return AllIf<T>(kIsSigned && static_cast<std::make_signed_t<T>>(x) < 0); };
    if constexpr (sizeof(T) == sizeof(std::uint64_t)) {
      return HighOfProduct(a, b) - (is_negative(a) & b) - (is_negative(b) & a) - is_negative(a * b);
    } else {
      using Word = std::conditional_t<kIsSigned, std::make_signed_t<T>, T>;
      using Product = std::conditional_t<sizeof(T) == sizeof(std::uint32_t), std::uint64_t, std::uint32_t>;
      const Product product = static_cast<Product>(static_cast<Word>(a)) * static_cast<Product>(static_cast<Word>(b));
      return static_cast<T>((product + (kIsSigned ? Product{1} << (kBitsIn<T> - 1) : 0)) >> kBitsIn<T>);
    }
  });
}

inline void JoinWords(const WordCall& call, std::size_t rows) {
  using Word = Wide::Word;
  ForEachLane<Wide, Word>(call, rows,
                          [sign = SignOf<Word>(call), mask = MaskOf<Word>(call.width - 64)](Word low, Word high) {
                            return Wide(low, (high - ((low & sign) >> 63)) & mask);
                          });
}

inline void TakeHighWords(const WordCall& call, std::size_t rows) {
  using Word = Wide::Word;
  ForEachLane<Word, Wide>(call, rows,
                          [sign = SignOf<Wide>(call).high, low_sign = AllIf<Word>(call.allows_negative)](Wide a) {
                            return (a.high ^ sign) - sign + ((a.low & low_sign) >> 63);
                          });
}

}  // namespace duet::DUET_ISA
