// One-time pads of any length from the messages of random OTs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/crypto/block.h"
#include "engine/crypto/stream.h"

namespace duet {

// Where some OTs stand among a job's of one direction. It makes each pad's counters its own, so that one guess at a
// message tests one pad, and not every pad that was ever sent.
struct PadPlace {
  const TaskId& task;
  std::uint64_t first;
};

// Writes a pad of `words` words for each message, one after another. A message is its own pad, and a longer pad is AES
// in counter mode under it.
void PadsFrom(std::span<const Block> messages, const PadPlace& place, std::size_t words, std::uint64_t* pads);

}  // namespace duet
