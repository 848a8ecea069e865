#include "daemon/link/replay_buffer.h"

#include <algorithm>
#include <cstring>

namespace duet {

void ReplayBuffer::Append(Bytes bytes) {
  while (!bytes.empty()) {
    const std::size_t offset = end_ % kChunkBytes;
    if (offset == 0) {
      chunks_.push_back(spare_.empty() ? Chunk(kChunkBytes) : std::move(spare_.back()));
      if (!spare_.empty()) spare_.pop_back();
    }
    const std::size_t size = std::min(bytes.size(), kChunkBytes - offset);
    std::memcpy(&chunks_.back()[offset], bytes.data(), size);
    bytes = bytes.subspan(size);
    end_ += size;
  }
}

Bytes ReplayBuffer::From(std::uint64_t position) const {
  const std::size_t offset = position % kChunkBytes;
  const Chunk& chunk = chunks_.at(position / kChunkBytes - begin_ / kChunkBytes);
  return {&chunk[offset], std::min<std::size_t>(kChunkBytes - offset, end_ - position)};
}

void ReplayBuffer::DropUpTo(std::uint64_t position) {
  position = std::clamp(position, begin_, end_);
  for (std::uint64_t count = position / kChunkBytes - begin_ / kChunkBytes; count > 0; --count) {
    spare_.push_back(std::move(chunks_.front()));
    chunks_.pop_front();
  }
  begin_ = position;
}

}  // namespace duet
