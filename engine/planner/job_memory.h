// What the daemon reserves of limits.memory while a job runs. By then it has given back Planner::peak_memory.
#pragma once

#include <cstdint>

#include "engine/planner/choice.h"

namespace duet {

inline constexpr std::uint64_t kDefaultMemoryLimit = 2 * kGiB;

// Without the inputs. `cost` is the choice's price for one party.
std::uint64_t MemoryToRun(const Choice& choice, const Cost& cost);

}  // namespace duet
