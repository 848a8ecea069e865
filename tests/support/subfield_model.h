// gf64 by long multiplication and long division, which shares nothing with the kernels.
#pragma once

#include "engine/crypto/block.h"

namespace duet {

inline std::uint64_t ModelProduct(std::uint64_t a, std::uint64_t b) {
  constexpr __uint128_t kModulus = __uint128_t{1} << 64 | 1 << 4 | 1 << 3 | 1 << 1 | 1;
  __uint128_t product = 0;
  for (int bit = 0; bit < 64; ++bit) product ^= ((a >> bit) & 1) != 0 ? __uint128_t{b} << bit : 0;
  for (int bit = 127; bit >= 64; --bit) product ^= ((product >> bit) & 1) != 0 ? kModulus << (bit - 64) : 0;
  return static_cast<std::uint64_t>(product);
}

inline Block ModelScaled(std::uint64_t factor, Block vector) {
  return {ModelProduct(factor, vector.low), ModelProduct(factor, vector.high)};
}

}  // namespace duet
