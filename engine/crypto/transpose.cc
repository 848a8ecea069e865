#include "engine/crypto/transpose.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace duet {
namespace {

// Eklundh's method: swap the two off-diagonal quarters, then do the same within every quarter.
void TransposePortably(const Block* in, Block* out, std::size_t tiles) {
  std::copy_n(in, tiles * kBlockBits, out);
  for (Block* tile = out; tile != out + tiles * kBlockBits; tile += kBlockBits) {
    for (std::size_t row = 0; row < 64; ++row) std::swap(tile[row].high, tile[row + 64].low);
    std::uint64_t mask = 0xffffffff;
    for (std::size_t width = 32; width > 0; width /= 2, mask ^= mask << width) {
      for (std::size_t row = 0; row < kBlockBits; ++row) {
        if ((row & width) != 0) continue;
        for (const auto half : {&Block::low, &Block::high}) {
          const std::uint64_t moved = ((tile[row].*half >> width) ^ tile[row + width].*half) & mask;
          tile[row].*half ^= moved << width;
          tile[row + width].*half ^= moved;
        }
      }
    }
  }
}

std::vector<TransposeKernel> DetectTransposeKernels() {
  std::vector<TransposeKernel> kernels = {{"portable", TransposePortably}};
#if defined(__aarch64__)
  kernels.push_back(neon::kTranspose);
#elif defined(__x86_64__)
  kernels.push_back(sse2::kTranspose);
  if (__builtin_cpu_supports("avx2")) kernels.push_back(avx2::kTranspose);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
      __builtin_cpu_supports("gfni")) {
    kernels.push_back(gfni512::kTranspose);
  }
#endif
  return kernels;
}

}  // namespace

std::span<const TransposeKernel> TransposeKernels() {
  static const std::vector<TransposeKernel> kKernels = DetectTransposeKernels();
  return kKernels;
}

}  // namespace duet
