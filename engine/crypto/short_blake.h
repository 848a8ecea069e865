// BLAKE2b-128 with no key (RFC 7693), of many messages that each fit in one block. A vector takes a message in each of
// its lanes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/crypto/block.h"

namespace duet {

inline constexpr std::size_t kBlakeBlockBytes = 128;

struct ShortMessage {
  std::array<std::uint64_t, kBlakeBlockBytes / sizeof(std::uint64_t)> words;  // Its bytes, and then zeros.
  std::uint64_t size;
};

struct BlakeKernel {
  const char* name;

  void (*hash)(const ShortMessage* messages, Block* hashes, std::size_t count);
};

// Those that this CPU can run: libsodium's first, the fastest last.
std::span<const BlakeKernel> BlakeKernels();

namespace avx2 {
extern const BlakeKernel kBlake;
}
namespace avx512 {
extern const BlakeKernel kBlake;
}

}  // namespace duet
