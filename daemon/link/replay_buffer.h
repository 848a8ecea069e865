// The bytes that have been sent on a stream and may have to be sent again. A position counts from the stream's start.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "engine/base/bytes.h"
#include "engine/base/secret.h"

namespace duet {

class ReplayBuffer {
 public:
  // It holds the bytes from `begin` up to `end`.
  std::uint64_t begin() const { return begin_; }
  std::uint64_t end() const { return end_; }

  void Append(Bytes bytes);
  // Some of the bytes that start at `position`, which it must hold.
  Bytes From(std::uint64_t position) const;
  // Forgets the bytes below `position`, and keeps their memory for the next ones.
  void DropUpTo(std::uint64_t position);
  void FreeSpareMemory() { spare_.clear(); }

 private:
  static constexpr std::size_t kChunkBytes = 64 * kKiB;
  using Chunk = SecretArray<std::uint8_t>;

  std::deque<Chunk> chunks_;  // Each starts at a multiple of its size, and the first holds `begin_`.
  std::vector<Chunk> spare_;
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace duet
