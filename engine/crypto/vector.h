// A vector of one, two or four blocks, whichever is the widest that the including file is compiled for. Kernels are
// written once against it and compiled once per instruction set, each into the namespace DUET_ISA.
#pragma once

#ifdef __aarch64__
#include <arm_neon.h>
#else
#include <immintrin.h>
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "engine/crypto/block.h"

#if defined(__AVX512F__)
#define DUET_INTRINSIC(name) _mm512_##name
#elif defined(__AVX2__)
#define DUET_INTRINSIC(name) _mm256_##name
#elif defined(__SSE2__)
#define DUET_INTRINSIC(name) _mm_##name
#endif

namespace duet::DUET_ISA {

#ifdef __aarch64__
using Native = uint8x16_t;
#else
using Native = decltype(DUET_INTRINSIC(set1_epi32)(0));
#endif
// A pair of 64-bit elements is a block. The operators ^, &, +, << and >> work on each element.
using Vector = std::uint64_t __attribute__((vector_size(sizeof(Native))));
inline constexpr std::size_t kLanes = sizeof(Vector) / sizeof(Block);

inline Native Raw(Vector v) { return reinterpret_cast<Native>(v); }
inline Vector Wrap(Native v) { return reinterpret_cast<Vector>(v); }

inline Vector Load(const Block* from) {
  Vector v;
  std::memcpy(&v, from, sizeof(v));
  return v;
}
inline void Store(Block* to, Vector v) { std::memcpy(to, &v, sizeof(v)); }

#ifdef __aarch64__
inline Vector LoadBlock(const Block* from) { return Load(from); }
inline void StoreBlock(Block* to, Vector v) { Store(to, v); }
#else
inline __m128i LoadBlock(const Block* from) { return _mm_load_si128(reinterpret_cast<const __m128i*>(from)); }
inline void StoreBlock(Block* to, __m128i v) { _mm_store_si128(reinterpret_cast<__m128i*>(to), v); }
#endif

// Within each lane, the low and the high half of a and b's bytes, 32-bit words or 64-bit halves, in turns.
#if defined(__aarch64__)
inline std::array<Vector, 2> InterleaveBytes(Vector a, Vector b) {
  return {Wrap(vzip1q_u8(Raw(a), Raw(b))), Wrap(vzip2q_u8(Raw(a), Raw(b)))};
}
inline std::array<Vector, 2> InterleaveWords(Vector a, Vector b) {
  const uint32x4x2_t words = vzipq_u32(vreinterpretq_u32_u8(Raw(a)), vreinterpretq_u32_u8(Raw(b)));
  return {Wrap(vreinterpretq_u8_u32(words.val[0])), Wrap(vreinterpretq_u8_u32(words.val[1]))};
}
inline std::array<Vector, 2> InterleaveHalves(Vector a, Vector b) {
  return {__builtin_shufflevector(a, b, 0, 2), __builtin_shufflevector(a, b, 1, 3)};
}
#else
#ifdef __AVX512F__
#define DUET_UNPACK(name, a, b) Wrap(_mm512_maskz_##name(-1, Raw(a), Raw(b)))  // GCC 12 warns on the unmasked ones.
#else
#define DUET_UNPACK(name, a, b) Wrap(DUET_INTRINSIC(name)(Raw(a), Raw(b)))
#endif
inline std::array<Vector, 2> InterleaveBytes(Vector a, Vector b) {
  return {DUET_UNPACK(unpacklo_epi8, a, b), DUET_UNPACK(unpackhi_epi8, a, b)};
}
inline std::array<Vector, 2> InterleaveWords(Vector a, Vector b) {
  return {DUET_UNPACK(unpacklo_epi32, a, b), DUET_UNPACK(unpackhi_epi32, a, b)};
}
inline std::array<Vector, 2> InterleaveHalves(Vector a, Vector b) {
  return {DUET_UNPACK(unpacklo_epi64, a, b), DUET_UNPACK(unpackhi_epi64, a, b)};
}
#endif

// Gather and Scatter take a function from a lane's number to its block's address.
#if defined(__AVX512F__)
inline constexpr Vector kLaneNumbers = {0, 0, 1, 0, 2, 0, 3, 0};
inline Vector Broadcast(Block b) { return Vector{b.low, b.high, b.low, b.high, b.low, b.high, b.low, b.high}; }
inline Vector Gather(auto at) {
  Native v = _mm512_inserti32x4(_mm512_zextsi128_si512(LoadBlock(at(0))), LoadBlock(at(1)), 1);
  v = _mm512_inserti32x4(v, LoadBlock(at(2)), 2);
  return Wrap(_mm512_inserti32x4(v, LoadBlock(at(3)), 3));
}
inline void Scatter(auto at, Vector v) {
  StoreBlock(at(0), reinterpret_cast<__m128i>(__builtin_shufflevector(v, v, 0, 1)));
  StoreBlock(at(1), reinterpret_cast<__m128i>(__builtin_shufflevector(v, v, 2, 3)));
  StoreBlock(at(2), reinterpret_cast<__m128i>(__builtin_shufflevector(v, v, 4, 5)));
  StoreBlock(at(3), reinterpret_cast<__m128i>(__builtin_shufflevector(v, v, 6, 7)));
}
inline Vector SwapHalves(Vector v) { return __builtin_shufflevector(v, v, 1, 0, 3, 2, 5, 4, 7, 6); }
inline Vector LowHalves(Vector v) { return __builtin_shufflevector(v, v, 0, 0, 2, 2, 4, 4, 6, 6); }
inline std::array<Vector, 2> Interleave(Vector a, Vector b) {
  return {__builtin_shufflevector(a, b, 0, 1, 8, 9, 2, 3, 10, 11),
          __builtin_shufflevector(a, b, 4, 5, 12, 13, 6, 7, 14, 15)};
}
inline std::array<Vector, 2> Deinterleave(Vector a, Vector b) {
  return {__builtin_shufflevector(a, b, 0, 1, 4, 5, 8, 9, 12, 13),
          __builtin_shufflevector(a, b, 2, 3, 6, 7, 10, 11, 14, 15)};
}
#elif defined(__AVX2__)
inline constexpr Vector kLaneNumbers = {0, 0, 1, 0};
inline Vector Broadcast(Block b) { return Vector{b.low, b.high, b.low, b.high}; }
inline Vector Gather(auto at) { return Wrap(_mm256_set_m128i(LoadBlock(at(1)), LoadBlock(at(0)))); }
inline void Scatter(auto at, Vector v) {
  StoreBlock(at(0), _mm256_castsi256_si128(Raw(v)));
  StoreBlock(at(1), _mm256_extracti128_si256(Raw(v), 1));
}
inline Vector SwapHalves(Vector v) { return __builtin_shufflevector(v, v, 1, 0, 3, 2); }
inline Vector LowHalves(Vector v) { return __builtin_shufflevector(v, v, 0, 0, 2, 2); }
inline std::array<Vector, 2> Interleave(Vector a, Vector b) {
  return {__builtin_shufflevector(a, b, 0, 1, 4, 5), __builtin_shufflevector(a, b, 2, 3, 6, 7)};
}
inline std::array<Vector, 2> Deinterleave(Vector a, Vector b) { return Interleave(a, b); }
#else
inline constexpr Vector kLaneNumbers = {0, 0};
inline Vector Broadcast(Block b) { return Vector{b.low, b.high}; }
inline Vector Gather(auto at) { return Load(at(0)); }
inline void Scatter(auto at, Vector v) { Store(at(0), v); }
inline Vector SwapHalves(Vector v) { return __builtin_shufflevector(v, v, 1, 0); }
inline Vector LowHalves(Vector v) { return __builtin_shufflevector(v, v, 0, 0); }
inline std::array<Vector, 2> Interleave(Vector a, Vector b) { return {a, b}; }
inline std::array<Vector, 2> Deinterleave(Vector a, Vector b) { return {a, b}; }
#endif

inline Block XorOfLanes(Vector v) {
  Block sum{};
  for (std::size_t lane = 0; lane < kLanes; ++lane) sum ^= {v[2 * lane], v[2 * lane + 1]};
  return sum;
}

}  // namespace duet::DUET_ISA
