#include "engine/planner/job_memory.h"

#include <algorithm>

namespace duet {

std::uint64_t MemoryToRun(const Choice& choice, const Cost& cost) {
  // At the end it holds the outputs, encoded, and encrypted.
  std::uint64_t bytes = std::max(cost.memory, 3 * choice.plan.computation->OutputBytes());
  for (const Demand& demand : cost.demands) bytes += demand.MemoryInJob();
  return bytes;
}

}  // namespace duet
