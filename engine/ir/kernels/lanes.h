// The loop that a kernel runs its work for one row in, and choices that take no branch. The compiler vectorises the
// loop, once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "engine/ir/kernels/wide.h"
#include "engine/ir/word_kernels.h"

namespace duet::DUET_ISA {

template <typename T>
constexpr unsigned kBitsIn = 8 * sizeof(T);

// Arithmetic on a narrow word would otherwise be that of a signed int.
template <typename T>
using Promoted = decltype(T{} + 0U);

template <typename T>
T MaskOf(std::uint32_t width) {
  return width >= kBitsIn<T> ? static_cast<T>(~T{}) : static_cast<T>((T{1} << width) - 1);
}

// Zero for an unsigned operand.
template <typename T>
T SignOf(const WordCall& call) {
  return call.is_signed ? static_cast<T>(T{1} << (call.operand_width - 1)) : T{};
}

// All ones if the condition holds.
template <typename T>
T AllIf(bool condition) {
  return static_cast<T>(Promoted<T>{} - static_cast<Promoted<T>>(condition));
}

template <>
inline Wide AllIf<Wide>(bool condition) {
  return {Wide::OnesIf(condition), Wide::OnesIf(condition)};
}

// `ones` is all ones or zero.
template <typename T>
T ChooseBy(T ones, T if_ones, T if_zero) {
  return static_cast<T>(if_zero ^ ((if_ones ^ if_zero) & ones));
}

// Of std::min and std::max, a compiler may make branches.
template <typename T>
T Lesser(T a, T b) {
  return ChooseBy(AllIf<T>(a < b), a, b);
}

template <typename T>
T Greater(T a, T b) {
  return ChooseBy(AllIf<T>(a < b), b, a);
}

template <typename T>
T NegatedBy(T ones, T value) {
  return static_cast<T>(static_cast<Promoted<T>>(value ^ ones) - ones);
}

template <typename Out, typename A, typename B, typename C>
[[gnu::flatten]] void LoopOverLanes(Out* __restrict out, const A* a, const B* b, const C* c, std::size_t rows,
                                    const auto compute) {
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

// `compute` takes a row of the first one, two or three operands.
template <typename Out, typename A, typename B = A, typename C = B>
void ForEachLane(const WordCall& call, std::size_t rows, const auto compute) {
  LoopOverLanes(reinterpret_cast<Out*>(call.out), reinterpret_cast<const A*>(call.in[0]),
                reinterpret_cast<const B*>(call.in[1]), reinterpret_cast<const C*>(call.in[2]), rows, compute);
}

}  // namespace duet::DUET_ISA
