#pragma once

#include <malloc.h>

#include "engine/base/bytes.h"

namespace duet {

// Blocks of OTs come and go all the time. Having malloc keep their pages saves a page fault for every 128 OTs. With one
// arena, the lanes share those pages. Call it before the first thread starts.
inline void KeepFreedPages() {
  mallopt(M_ARENA_MAX, 1);               // NOLINT(concurrency-mt-unsafe)
  mallopt(M_MMAP_THRESHOLD, 8 * kMiB);   // NOLINT(concurrency-mt-unsafe)
  mallopt(M_TRIM_THRESHOLD, 32 * kMiB);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace duet
