// Kernels for an operation whose result or first operand has more than 128 bits. They go through a lane in limbs of 64.
#pragma once

#include "engine/ir/word_kernels.h"

namespace duet {

// Null if there is none.
WordKernel LimbKernelFor(Op op);

}  // namespace duet
