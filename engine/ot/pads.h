// One-time pads of any length from the messages of random OTs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/crypto/block.h"

namespace duet {

// Writes a pad of `words` words for each message, one after another. A message is its own pad, and a longer pad is AES
// in counter mode under it.
void PadsFrom(std::span<const Block> messages, std::size_t words, std::uint64_t* pads);

}  // namespace duet
