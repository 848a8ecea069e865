// The inner loops of the two fields, for each instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/crypto/field_interface.h"

namespace duet {

struct FieldKernel {
  // For each 32 places of a run, and each 32-bit limb of their elements: the sum of limb * 2^place, or its like with
  // no carries. It fits 64 bits.
  using LimbSums = std::array<std::array<std::uint64_t, 4>, 4>;

  const char* name;
  LimbSums (*sum_limbs)(const Block* run, Block bits);
  LimbSums (*xor_limbs)(const Block* run, Block bits);
  // In gf128: sum[i] ^= a[i * a_step] * b[i * b_step], where a step is 0 or 1.
  void (*multiply_add)(Block* sum, const Block* a, std::size_t a_step, const Block* b, std::size_t b_step,
                       std::size_t count);
  Block (*dot)(const Block* a, const Block* b, std::size_t count);
  // For `count` runs of 128: sums[i] ^= runs[128 * r + i] * weights[r].
  void (*weigh_runs)(Block* sums, const Block* runs, const Block* weights, std::size_t count);
};

// The kernels that this CPU can run: the portable one first, the fastest last.
std::span<const FieldKernel> FieldKernels();

namespace pmull {
extern const FieldKernel kField;
}
namespace pclmul {
extern const FieldKernel kField;
}
namespace vpclmul256 {
extern const FieldKernel kField;
}
namespace vpclmul512 {
extern const FieldKernel kField;
}

}  // namespace duet
