#include "engine/crypto/short_blake.h"

#include <sodium.h>

#include <vector>

#include "engine/base/bytes.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

void HashOneByOne(const ShortMessage* messages, Block* hashes, std::size_t count) {
  StartSodium();
  for (std::size_t i = 0; i < count; ++i) {
    crypto_generichash(AsMutableBytes(std::span(&hashes[i], 1)).data(), sizeof(Block),
                       AsBytes(messages[i].words).data(), messages[i].size, nullptr, 0);
  }
}

std::vector<BlakeKernel> DetectBlakeKernels() {
  std::vector<BlakeKernel> kernels = {{"libsodium", HashOneByOne}};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) kernels.push_back(avx2::kBlake);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    kernels.push_back(avx512::kBlake);
  }
#endif
  return kernels;
}

}  // namespace

std::span<const BlakeKernel> BlakeKernels() {
  static const std::vector<BlakeKernel> kKernels = DetectBlakeKernels();
  return kKernels;
}

}  // namespace duet
