// Threads that the engine is lent, for work that sends nothing.
#pragma once

#include <cstddef>
#include <functional>

namespace duet {

// Calls `step` once for every index below `count`, on any threads, and passes on an exception from it.
using ParallelFor = std::function<void(std::size_t count, const std::function<void(std::size_t)>& step)>;

inline void OneByOne(std::size_t count, const std::function<void(std::size_t)>& step) {
  for (std::size_t index = 0; index < count; ++index) step(index);
}

struct Threads {
  std::size_t count = 1;  // How many steps run at once, at most.
  ParallelFor for_each = OneByOne;
};

}  // namespace duet
