// Further lanes to the peer, each with a thread, on which a job runs the shards of a batch at once.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "engine/channel/channel.h"

namespace duet {

inline constexpr std::size_t kMostShards = 8;

class ShardLanes {
 public:
  virtual ~ShardLanes() = default;

  // Both sides get as many, and at most kMostShards. The first call may talk on the job's channel, so the peer makes it
  // at the same point of the protocol. Later calls give the same lanes.
  virtual std::span<Channel* const> Agree() = 0;
  // Calls `shard(i)` on the thread of each of the first `count` lanes, and returns once all have returned. It flushes
  // the job's channel first, and each lane last. If one throws, the lanes and the job's channel are broken, so that
  // the others stop too, and that first exception is passed on.
  virtual void Run(std::size_t count, const std::function<void(std::size_t)>& shard) = 0;
};

}  // namespace duet
