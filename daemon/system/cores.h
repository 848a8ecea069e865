// How many cores this process may run on, which may be fewer than the machine has.
#pragma once

#include <sched.h>

#include <thread>

namespace duet {

inline unsigned UsableCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return std::thread::hardware_concurrency();
  return CPU_COUNT(&allowed);
}

}  // namespace duet
