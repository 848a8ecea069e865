// Products of polynomials over GF(2), in each lane of a Vector.
#pragma once

#include <array>

#include "engine/crypto/vector.h"

namespace duet::DUET_ISA {

#ifdef __aarch64__
inline constexpr const char* kCarrylessName = "pmull";
#else
inline constexpr const char* kCarrylessName = std::array{"pclmul", "vpclmul-256", "vpclmul-512"}[kLanes / 2];
#endif

// Bit 0 of kHalves picks the half of `a`, and bit 4 that of `b`.
template <int kHalves>
Vector Carryless(Vector a, Vector b) {
#if defined(__aarch64__)
  return Wrap(vreinterpretq_u8_p128(vmull_p64(a[kHalves & 1], b[kHalves >> 4])));
#elif defined(__AVX512F__)
  return Wrap(_mm512_clmulepi64_epi128(Raw(a), Raw(b), kHalves));
#elif defined(__AVX2__)
  return Wrap(_mm256_clmulepi64_epi128(Raw(a), Raw(b), kHalves));
#else
  return Wrap(_mm_clmulepi64_si128(Raw(a), Raw(b), kHalves));
#endif
}

}  // namespace duet::DUET_ISA
