#include "engine/ir/word_kernels.h"

#include <algorithm>
#include <vector>

#include "engine/crypto/block.h"
#include "engine/ir/kernels/limbs.h"

namespace duet {
namespace {

std::vector<WordKernelSet> DetectWordKernelSets() {
  std::vector<WordKernelSet> sets = {portable::kWordKernels};
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  sets.push_back(fma256::kWordKernels);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    sets.push_back(avx512::kWordKernels);
  }
#endif
  return sets;
}

}  // namespace

std::span<const WordKernelSet> WordKernelSets() {
  static const std::vector<WordKernelSet> kSets = DetectWordKernelSets();
  return kSets;
}

std::optional<WordCall> WordCallFor(const WordOperation& operation, Timing timing, const WordKernelSet& kernels) {
  const auto& [op, result, first, last, is_on_floats, first_bit, range] = operation;
  if (result.width == 0 || first.width == 0 || (result.is_field() && op != Op::kCopy)) return std::nullopt;
  const bool has_limbs = !is_on_floats && std::max(result.width, first.width) > kBlockBits;
  const WordKernel kernel = has_limbs ? LimbKernelFor(op) : kernels.find(operation, timing);
  if (kernel == nullptr) return std::nullopt;
  const bool takes_bits = op == Op::kField || op == Op::kCallResult || op == Op::kPack;
  return WordCall{.kernel = kernel,
                  .width = result.width,
                  .operand_width = first.width,
                  .is_signed = !takes_bits && (first.is_float() ? result : first).is_signed(),
                  .shift = op == Op::kOverflows ? range.width - (range.is_signed() ? 1 : 0) : first_bit,
                  .allows_negative = range.is_signed()};
}

}  // namespace duet
