#include "engine/ir/word_kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>

#include "engine/ir/gates.h"
#include "engine/values/bit_string.h"
#include "engine/values/clear_rows.h"

namespace duet {
namespace {

using Wide = __uint128_t;

// Arithmetic on a narrow word would otherwise be that of a signed int.
template <typename T>
using Promoted = decltype(T{} + 0U);

template <typename T>
T MaskOf(std::uint32_t width) {
  return width >= 8 * sizeof(T) ? static_cast<T>(~T{}) : static_cast<T>((T{1} << width) - 1);
}

// Zero for an unsigned operand.
template <typename T>
T SignOf(const WordCall& call) {
  return call.is_signed ? static_cast<T>(T{1} << (call.operand_width - 1)) : T{};
}

// All ones if the condition holds. Choosing by such a mask takes no branch.
template <typename T>
T AllIf(bool condition) {
  return static_cast<T>(Promoted<T>{} - static_cast<Promoted<T>>(condition));
}

template <typename T>
T Choose(bool condition, T if_true, T if_false) {
  return static_cast<T>(if_false ^ ((if_true ^ if_false) & AllIf<T>(condition)));
}

template <typename Out, typename A, typename B, typename C>
[[gnu::always_inline]] inline void LoopOverLanes(const WordCall& call, std::size_t rows, const auto compute) {
  Out* __restrict const out = reinterpret_cast<Out*>(call.out);
  const A* const a = reinterpret_cast<const A*>(call.in[0]);
  const B* const b = reinterpret_cast<const B*>(call.in[1]);
  const C* const c = reinterpret_cast<const C*>(call.in[2]);
  for (std::size_t row = 0; row < rows; ++row) {
    if constexpr (std::is_invocable_v<decltype(compute), A>) {
      out[row] = static_cast<Out>(compute(a[row]));
    } else if constexpr (std::is_invocable_v<decltype(compute), A, B>) {
      out[row] = static_cast<Out>(compute(a[row], b[row]));
    } else {
      out[row] = static_cast<Out>(compute(a[row], b[row], c[row]));
    }
  }
}

#ifdef __x86_64__
// Without FMA, which would round differently from the gates.
template <typename Out, typename A, typename B, typename C>
[[gnu::target("avx2")]] void LoopWithAvx2(const WordCall& call, std::size_t rows, const auto& compute) {
  LoopOverLanes<Out, A, B, C>(call, rows, compute);
}
#endif

template <typename Out, typename A, typename B = A, typename C = B>
void ForEachLane(const WordCall& call, std::size_t rows, const auto& compute) {
#ifdef __x86_64__
  if constexpr (std::max({sizeof(Out), sizeof(A), sizeof(B)}) < sizeof(Wide)) {
    if (__builtin_cpu_supports("avx2")) return LoopWithAvx2<Out, A, B, C>(call, rows, compute);
  }
#endif
  LoopOverLanes<Out, A, B, C>(call, rows, compute);
}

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
      call, rows, [](std::uint8_t bit, T a, T b) { return b ^ ((a ^ b) & static_cast<T>(Promoted<T>{} - bit)); });
}

template <typename T, typename Comparison>
void CompareWords(const WordCall& call, std::size_t rows) {
  ForEachLane<std::uint8_t, T>(call, rows, [sign = SignOf<T>(call)](T a, T b) {
    return Comparison()(static_cast<T>(a ^ sign), static_cast<T>(b ^ sign));
  });
}

template <typename T>
T NegatedIf(bool condition, T value, T mask) {
  const T ones = AllIf<T>(condition);
  return static_cast<T>((static_cast<Promoted<T>>(value ^ ones) - ones) & mask);
}

template <typename T>
void AbsWords(const WordCall& call, std::size_t rows) {
  ForEachLane<T, T>(call, rows, [sign = SignOf<T>(call), mask = MaskOf<T>(call.width)](T a) {
    return NegatedIf((a & sign) != 0, a, mask);
  });
}

// Floats divide several rows at once, and exactly for words that their significands hold.
template <typename T>
T Quotient(T dividend, T divisor) {
  if constexpr (sizeof(T) <= sizeof(std::uint16_t)) {
    return static_cast<T>(static_cast<std::int32_t>(static_cast<float>(dividend) / static_cast<float>(divisor)));
  } else if constexpr (sizeof(T) == sizeof(std::uint32_t)) {
    return static_cast<T>(static_cast<double>(dividend) / static_cast<double>(divisor));
  } else {
    return dividend / divisor;
  }
}

// See circuit/divider.h for a divisor of zero.
template <typename T, bool kRemainder>
void DivideWords(const WordCall& call, std::size_t rows) {
  ForEachLane<T, T>(
      call, rows, [top = call.width - 1, is_signed = AllIf<T>(call.is_signed), mask = MaskOf<T>(call.width)](T a, T b) {
        const auto ones_if_negative = [&](T value) {
          return static_cast<T>((Promoted<T>{} - (value >> top)) & is_signed);
        };
        const auto negated = [&](T value, T ones) {
          return static_cast<T>((static_cast<Promoted<T>>(value ^ ones) - ones) & mask);
        };
        const T by_zero = AllIf<T>(b == 0);
        const T dividend = negated(a, ones_if_negative(a));
        const T divisor = negated(b, ones_if_negative(b));
        const T quotient = Quotient<T>(dividend, divisor - by_zero);
        if (kRemainder) return negated(static_cast<T>(dividend - Promoted<T>{quotient} * divisor), ones_if_negative(a));
        return static_cast<T>(negated(quotient, ones_if_negative(a ^ b)) | (by_zero & mask));
      });
}

template <typename T, typename Amount, bool kLeft>
void ShiftWords(const WordCall& call, std::size_t rows) {
  ForEachLane<T, T, Amount>(
      call, rows, [sign = SignOf<T>(call), mask = MaskOf<T>(call.width), width = call.width](T a, Amount amount) {
        const auto places = static_cast<unsigned>(amount) % (8 * sizeof(T));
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
    for (std::size_t places = 1; places < 8 * sizeof(T); places *= 2) a |= a >> places;
    return a ^ (a >> 1);
  });
}

// A cast between integers, or a field.
template <typename To, typename From>
void Convert(const WordCall& call, std::size_t rows) {
  ForEachLane<To, From>(
      call, rows, [sign = SignOf<From>(call), mask = MaskOf<To>(call.width), shift = call.shift](From a) {
        return (static_cast<Promoted<To>>(static_cast<To>((a ^ sign) >> shift)) - static_cast<To>(sign)) & mask;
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
    return static_cast<T>(static_cast<Promoted<T>>(a ^ sign) - (sign - below)) > static_cast<T>(most + below);
  });
}

// One part of a pack. Each part after the first is added to the lanes as they are.
template <typename To, typename From>
void PackPart(const WordCall& call, std::size_t rows) {
  To* const out = reinterpret_cast<To*>(call.out);
  const From* const part = reinterpret_cast<const From*>(call.in[0]);
  const To kept = MaskOf<To>(call.shift);
  for (std::size_t row = 0, shift = call.shift; row < rows; ++row)
    out[row] = static_cast<To>((out[row] & kept) | static_cast<Promoted<To>>(part[row]) << shift);
}

// A value of more than 128 bits, byte by byte.
template <typename Operation>
void OnWideBytes(const WordCall& call, std::size_t rows) {
  ForEachLane<std::uint8_t, std::uint8_t>(call, rows * LaneBytes(call.width),
                                          [](std::uint8_t a, std::uint8_t b) { return Operation()(a, b); });
}

void SelectWideBytes(const WordCall& call, std::size_t rows) {
  const std::size_t lane = LaneBytes(call.width);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t at = row * lane; at < (row + 1) * lane; ++at)
      call.out[at] = Choose(call.in[0][row] != 0, call.in[1][at], call.in[2][at]);
  }
}

// See circuit/floats.h for NaNs.
template <typename F>
F Canonical(F x) {
  return x == x ? x : std::numeric_limits<F>::quiet_NaN();  // NOLINT(misc-redundant-expression)
}

template <typename F, typename Operation>
void OnFloats(const WordCall& call, std::size_t rows) {
  ForEachLane<F, F>(call, rows, [](F a, F b) { return Canonical<F>(Operation()(a, b)); });
}

template <typename F, typename Comparison>
void CompareFloats(const WordCall& call, std::size_t rows) {
  ForEachLane<std::uint8_t, F>(call, rows, [](F a, F b) { return Comparison()(a, b); });
}

template <typename F>
void NegateFloats(const WordCall& call, std::size_t rows) {
  ForEachLane<F, F>(call, rows, [](F a) { return std::isnan(a) ? std::fabs(a) : -a; });
}

template <typename F>
void AbsFloats(const WordCall& call, std::size_t rows) {
  ForEachLane<F, F>(call, rows, [](F a) { return std::fabs(a); });
}

template <typename F>
void SquareRoots(const WordCall& call, std::size_t rows) {
  ForEachLane<F, F>(call, rows, [](F a) { return Canonical<F>(std::sqrt(a)); });
}

template <typename To, typename From>
void FloatsOfFloats(const WordCall& call, std::size_t rows) {
  ForEachLane<To, From>(call, rows, [](From a) { return Canonical(static_cast<To>(a)); });
}

template <typename F, typename T>
void FloatsOfIntegers(const WordCall& call, std::size_t rows) {
  if (sizeof(T) == sizeof(std::uint64_t) && !call.is_signed)
    return ForEachLane<F, T>(call, rows, [](T a) { return a; });
  ForEachLane<F, T>(call, rows, [sign = std::uint64_t{SignOf<T>(call)}](T a) {
    return static_cast<std::int64_t>((a ^ sign) - sign);
  });
}

template <typename T, typename F>
void IntegersOfFloats(const WordCall& call, std::size_t rows) {
  const std::uint32_t magnitude_bits = call.width - (call.is_signed ? 1 : 0);
  const F limit = std::ldexp(F{1}, static_cast<int>(magnitude_bits));
  const auto most = MaskOf<std::uint64_t>(magnitude_bits);
  ForEachLane<T, F>(call, rows, [=, is_signed = call.is_signed, mask = MaskOf<std::uint64_t>(call.width)](F a) {
    const F size = std::fabs(a);
    const auto whole = static_cast<std::uint64_t>(size < limit ? size : F{});
    const std::uint64_t magnitude = Choose(size >= limit, most + static_cast<std::uint64_t>(a < 0), whole);
    return NegatedIf(a < 0, magnitude, mask) & AllIf<std::uint64_t>(is_signed || a > 0);
  });
}

// These call `pick` with a value of the lane's type, and return its kernel.
WordKernel ForNarrowLane(std::uint32_t width, const auto& pick) {
  if (width > 64) return nullptr;
  if (width <= 16) return width <= 8 ? pick(std::uint8_t{}) : pick(std::uint16_t{});
  return width <= 32 ? pick(std::uint32_t{}) : pick(std::uint64_t{});
}

WordKernel ForLane(std::uint32_t width, const auto& pick) {
  return width > 64 && width <= kBlockBits ? pick(Wide{}) : ForNarrowLane(width, pick);
}

WordKernel ForFloat(Type type, const auto& pick) { return type == kF32 ? pick(float{}) : pick(double{}); }

WordKernel CastOfFloats(Type to, Type from) {
  if (!from.is_float()) {
    return ForFloat(to, [&]<typename F>(F) {
      return ForNarrowLane(from.width, []<typename T>(T) -> WordKernel { return FloatsOfIntegers<F, T>; });
    });
  }
  return ForFloat(from, [&]<typename F>(F) {
    if (to.is_float()) return ForFloat(to, []<typename To>(To) -> WordKernel { return FloatsOfFloats<To, F>; });
    return ForNarrowLane(to.width, []<typename T>(T) -> WordKernel { return IntegersOfFloats<T, F>; });
  });
}

template <typename F>
WordKernel FloatKernel(Op op) {
  switch (op) {
    case Op::kAdd:
      return OnFloats<F, std::plus<>>;
    case Op::kSubtract:
      return OnFloats<F, std::minus<>>;
    case Op::kMultiply:
      return OnFloats<F, std::multiplies<>>;
    case Op::kDivide:
      return OnFloats<F, std::divides<>>;
    case Op::kEqual:
      return CompareFloats<F, std::equal_to<>>;
    case Op::kLess:
      return CompareFloats<F, std::less<>>;
    case Op::kAbs:
      return AbsFloats<F>;
    case Op::kNegate:
      return NegateFloats<F>;
    case Op::kSqrt:
      return SquareRoots<F>;
    default:
      return nullptr;
  }
}

// T is the lane of the operation's first operand, or of a select's choices.
template <typename T>
WordKernel IntegerKernel(const GraphNode& node, Type last) {
  switch (node.op) {
    case Op::kCopy:
    case Op::kCast:
    case Op::kField:
    case Op::kCallResult:
      return ForLane(node.type.width, []<typename To>(To) -> WordKernel { return Convert<To, T>; });
    case Op::kPack:
      return ForLane(node.type.width, []<typename To>(To) -> WordKernel { return PackPart<To, T>; });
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
      return ForLane(last.width, []<typename Amount>(Amount) -> WordKernel { return ShiftWords<T, Amount, true>; });
    case Op::kShiftRight:
      return ForLane(last.width, []<typename Amount>(Amount) -> WordKernel { return ShiftWords<T, Amount, false>; });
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

WordKernel WideKernel(Op op) {
  if (op == Op::kAnd || op == Op::kCopy) return OnWideBytes<std::bit_and<>>;
  if (op == Op::kOr) return OnWideBytes<std::bit_or<>>;
  if (op == Op::kXor) return OnWideBytes<std::bit_xor<>>;
  return op == Op::kSelect ? SelectWideBytes : nullptr;
}

WordKernel KernelFor(const Graph& graph, const GraphNode& node, Type first) {
  const Type last = graph[node.operands.back()].type;
  if (IsOnFloats(graph.nodes(), node)) {
    if (node.op == Op::kCast) return CastOfFloats(node.type, first);
    return ForFloat(first, [&]<typename F>(F) { return FloatKernel<F>(node.op); });
  }
  if (node.type.is_field() && node.op != Op::kCopy) return nullptr;
  const std::uint32_t width = node.op == Op::kSelect ? last.width : first.width;
  if (width > kBlockBits) return WideKernel(node.op);
  return ForLane(width, [&]<typename T>(T) { return IntegerKernel<T>(node, last); });
}

}  // namespace

std::vector<WordCall> WordCallsFor(const Graph& graph, const GraphNode& node, Timing timing) {
  if (timing == Timing::kSeen && (node.op == Op::kDivide || node.op == Op::kRemainder || node.op == Op::kSqrt))
    return {};
  if (node.operands.empty() || node.type.width == 0) return {};
  const auto operand = [&](std::size_t index) { return node.operands[std::min(index, node.operands.size() - 1)]; };
  const bool takes_bits = node.op == Op::kField || node.op == Op::kCallResult;
  std::vector<WordCall> calls;
  std::uint32_t shift = takes_bits ? FirstBitOf(graph.nodes(), node) : 0;
  for (std::size_t part = 0; part < (node.op == Op::kPack ? node.operands.size() : 1); ++part) {
    const Type first = graph[operand(part)].type;
    const WordKernel kernel = KernelFor(graph, node, first);
    if (kernel == nullptr) return {};
    calls.push_back({.kernel = kernel,
                     .operands = {operand(part), operand(1), operand(2)},
                     .width = node.type.width,
                     .operand_width = first.width,
                     .is_signed = !takes_bits && (first.is_float() ? node.type : first).is_signed(),
                     .shift = shift});
    shift += first.width;
  }
  if (const auto* range = std::get_if<TypeAttribute>(&node.attribute)) {
    calls[0].allows_negative = range->type.is_signed();
    calls[0].shift = range->type.width - (range->type.is_signed() ? 1 : 0);
  }
  return calls;
}

}  // namespace duet
