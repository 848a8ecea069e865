#pragma once

#include <cstddef>

#include "engine/base/threads.h"

namespace duet {

// Each loop starts its own threads, and the caller's is one of them.
Threads UpToThreads(std::size_t most);

}  // namespace duet
