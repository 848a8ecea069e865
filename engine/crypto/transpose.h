// Transposition of 128 by 128 bit matrices ("tiles"), each stored as 128 blocks.
#pragma once

#include <cstddef>
#include <span>

#include "engine/crypto/block.h"

namespace duet {

struct TransposeKernel {
  const char* name;

  // For each tile, bit j of in[i] becomes bit i of out[j]. The two must not overlap.
  void (*transpose)(const Block* in, Block* out, std::size_t tiles);
};

// Those that this CPU can run: the portable one first, the fastest last.
std::span<const TransposeKernel> TransposeKernels();
inline const TransposeKernel& Transposer() { return TransposeKernels().back(); }

namespace neon {
extern const TransposeKernel kTranspose;
}
namespace sse2 {
extern const TransposeKernel kTranspose;
}
namespace avx2 {
extern const TransposeKernel kTranspose;
}
namespace gfni512 {
extern const TransposeKernel kTranspose;
}

}  // namespace duet
