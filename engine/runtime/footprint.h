// The memory that a plan takes while it runs.
#pragma once

#include <cstdint>

#include "engine/runtime/batches.h"

namespace duet {

// The most bits, over all rows, that are held at one time in registers and by the running operator.
struct Footprint {
  std::uint64_t joint = 0;         // Secret bits, each of which takes as much memory as the back end needs for one.
  std::uint64_t sliced_joint = 0;  // The secret bits again, with each wire's rows in whole words.
  std::uint64_t clear = 0;         // Bits of plain memory.
};
Footprint FootprintOf(const Plan& plan, const Batching& batching);

}  // namespace duet
