#include "engine/crypto/field_kernels.h"

#include <functional>
#include <vector>

#include "engine/crypto/arm_features.h"

namespace duet {
namespace {

Block TimesX(Block a) { return {(a.low << 1) ^ Times(a.high >> 63, kBinaryOffset), a.high << 1 | a.low >> 63}; }

Block MultiplyPortably(Block a, Block b) {
  Block product{};
  for (std::size_t bit = kBlockBits; bit-- > 0;) product = TimesX(product) ^ Times(BitOf(b, bit), a);
  return product;
}

void MultiplyAddPortably(Block* sum, const Block* a, std::size_t a_step, const Block* b, std::size_t b_step,
                         std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sum[i] ^= MultiplyPortably(a[i * a_step], b[i * b_step]);
}

Block DotPortably(const Block* a, const Block* b, std::size_t count) {
  Block sum{};
  for (std::size_t i = 0; i < count; ++i) sum ^= MultiplyPortably(a[i], b[i]);
  return sum;
}

void WeighRunsPortably(Block* sums, const Block* runs, const Block* weights, std::size_t count) {
  for (std::size_t run = 0; run < count; ++run)
    MultiplyAddPortably(sums, runs + run * kBlockBits, 1, weights + run, 0, kBlockBits);
}

template <typename Combine>
FieldKernel::LimbSums CombineLimbsPortably(const Block* run, Block bits) {
  FieldKernel::LimbSums sums{};
  for (std::size_t place = 0; place < kBlockBits; ++place) {
    const Block element = Times(BitOf(bits, place), run[place]);
    for (std::size_t limb = 0; std::uint64_t& sum : sums.at(place / 32)) {
      const auto value = static_cast<std::uint32_t>((limb < 2 ? element.low : element.high) >> (32 * (limb % 2)));
      sum = Combine()(sum, std::uint64_t{value} << (place % 32));
      ++limb;
    }
  }
  return sums;
}

std::vector<FieldKernel> DetectFieldKernels() {
  std::vector<FieldKernel> kernels = {{"portable", CombineLimbsPortably<std::plus<>>,
                                       CombineLimbsPortably<std::bit_xor<>>, MultiplyAddPortably, DotPortably,
                                       WeighRunsPortably}};
#if defined(__aarch64__)
  if (HasArmPmull()) kernels.push_back(pmull::kField);
#elif defined(__x86_64__)
  if (!__builtin_cpu_supports("pclmul") || !__builtin_cpu_supports("ssse3")) return kernels;
  kernels.push_back(pclmul::kField);
  if (!__builtin_cpu_supports("vpclmulqdq") || !__builtin_cpu_supports("avx2")) return kernels;
  kernels.push_back(vpclmul256::kField);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw")) kernels.push_back(vpclmul512::kField);
#endif
  return kernels;
}

}  // namespace

std::span<const FieldKernel> FieldKernels() {
  static const std::vector<FieldKernel> kKernels = DetectFieldKernels();
  return kKernels;
}

}  // namespace duet
