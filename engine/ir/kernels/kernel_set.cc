// Finds the kernel for an operation on values of up to 128 bits. This file is compiled once for each instruction set.
#include <functional>

#include "engine/ir/kernels/division.h"
#include "engine/ir/kernels/floats.h"
#include "engine/ir/kernels/integers.h"

namespace duet::DUET_ISA {
namespace {

// These call `pick` with a value of the lane's type, and return its kernel.
WordKernel ForNarrowLane(std::uint32_t width, const auto& pick) {
  if (width > 64) return nullptr;
  if (width <= 16) return width <= 8 ? pick(std::uint8_t{}) : pick(std::uint16_t{});
  return width <= 32 ? pick(std::uint32_t{}) : pick(std::uint64_t{});
}

WordKernel ForLane(std::uint32_t width, const auto& pick) {
  return width > 64 && width <= kBitsIn<Wide> ? pick(Wide{}) : ForNarrowLane(width, pick);
}

WordKernel ForFloat(Type type, const auto& pick) {
  return type.width == kBitsIn<float> ? pick(float{}) : pick(double{});
}

WordKernel CastOfFloats(Type to, Type from) {
  if (!from.is_float()) {
    return ForFloat(to, [&]<typename F>(F) {
      return ForNarrowLane(from.width, []<typename T>(T) -> WordKernel { return FloatsOfIntegers<F, T>; });
    });
  }
  return ForFloat(from, [&]<typename F>(F) {
    if (to.is_float()) return ForFloat(to, []<typename To>(To) -> WordKernel { return FloatsOfFloats<To, F>; });
    return ForLane(to.width, []<typename T>(T) -> WordKernel { return IntegersOfFloats<T, F>; });
  });
}

template <typename F>
WordKernel FloatKernel(Op op, Timing timing) {
  using Arithmetic = FloatArithmetic<F>;
  const bool is_seen = timing == Timing::kSeen;
  switch (op) {
    case Op::kAdd:
      return is_seen ? OnFloatBits<F, Arithmetic::Add> : FloatsOnCpu<F, std::plus<>>;
    case Op::kSubtract:
      return is_seen ? OnFloatBits<F, Arithmetic::Subtract> : FloatsOnCpu<F, std::minus<>>;
    case Op::kMultiply:
      return is_seen ? OnFloatBits<F, Arithmetic::Multiply> : FloatsOnCpu<F, std::multiplies<>>;
    case Op::kDivide:
      return is_seen ? OnFloatBits<F, Arithmetic::Divide> : FloatsOnCpu<F, std::divides<>>;
    case Op::kSqrt:
      return is_seen ? RootsOfFloats<F> : RootsOnCpu<F>;
    case Op::kEqual:
      return is_seen ? CompareFloats<F, std::equal_to<>> : CompareOnCpu<F, std::equal_to<>>;
    case Op::kLess:
      return is_seen ? CompareFloats<F, std::less<>> : CompareOnCpu<F, std::less<>>;
    case Op::kAbs:
      return AbsFloats<F>;
    case Op::kNegate:
      return NegateFloats<F>;
    default:
      return nullptr;
  }
}

// T is the lane of the operation's first operand, or of a select's choices.
template <typename T>
WordKernel IntegerKernel(const WordOperation& operation) {
  const std::uint32_t last = operation.last.width;
  switch (operation.op) {
    case Op::kCopy:
    case Op::kCast:
    case Op::kField:
    case Op::kCallResult:
      return ForLane(operation.result.width, []<typename To>(To) -> WordKernel { return ConvertWords<To, T>; });
    case Op::kPack:
      return ForLane(operation.result.width, []<typename To>(To) -> WordKernel {
        if constexpr (sizeof(To) >= sizeof(T)) return PackPart<To, T>;
        return nullptr;
      });
    case Op::kNot:
      return NotWords<T>;
    case Op::kAnd:
      return Wrapping<T, std::bit_and<>>;
    case Op::kOr:
      return Wrapping<T, std::bit_or<>>;
    case Op::kXor:
      return Wrapping<T, std::bit_xor<>>;
    case Op::kSelect:
      return SelectWords<T>;
    case Op::kAdd:
      return Wrapping<T, std::plus<>>;
    case Op::kSubtract:
      return Wrapping<T, std::minus<>>;
    case Op::kMultiply:
      return Wrapping<T, std::multiplies<>>;
    case Op::kDivide:
      return DivideWords<T, false>;
    case Op::kRemainder:
      return DivideWords<T, true>;
    case Op::kShiftLeft:
      return ForLane(last, []<typename Amount>(Amount) -> WordKernel { return ShiftWords<T, Amount, true>; });
    case Op::kShiftRight:
      return ForLane(last, []<typename Amount>(Amount) -> WordKernel { return ShiftWords<T, Amount, false>; });
    case Op::kEqual:
      return CompareWords<T, std::equal_to<>>;
    case Op::kLess:
      return CompareWords<T, std::less<>>;
    case Op::kOverflows:
      return OverflowWords<T>;
    case Op::kAbs:
      return AbsWords<T>;
    case Op::kPopcount:
      return CountOnes<T>;
    case Op::kHighestBit:
      return KeepHighestBit<T>;
    default:
      return nullptr;
  }
}

WordKernel Find(const WordOperation& operation, Timing timing) {
  if (!operation.is_on_floats) {
    const Type type = operation.op == Op::kSelect ? operation.last : operation.first;
    return ForLane(type.width, [&]<typename T>(T) { return IntegerKernel<T>(operation); });
  }
  if (operation.op == Op::kCast) return CastOfFloats(operation.result, operation.first);
  return ForFloat(operation.first, [&]<typename F>(F) { return FloatKernel<F>(operation.op, timing); });
}

WordKernel FindHighWord(Op op, Type word) {
  return ForNarrowLane(word.width, [&]<typename T>(T) -> WordKernel {
    if (op != Op::kMultiply) return op == Op::kAdd ? HighWordsOfSums<T, false> : HighWordsOfSums<T, true>;
    return word.is_signed() ? HighWordsOfProducts<T, true> : HighWordsOfProducts<T, false>;
  });
}

#if defined(__AVX512DQ__)
constexpr const char* kName = "avx512";
#elif defined(__AVX2__)
constexpr const char* kName = "avx2";
#else
constexpr const char* kName = "portable";
#endif

}  // namespace

const WordKernelSet kWordKernels = {.name = kName,
                                    .find = Find,
                                    .find_high_word = FindHighWord,
                                    .join_words = JoinWords,
                                    .take_high_word = TakeHighWords};

}  // namespace duet::DUET_ISA
