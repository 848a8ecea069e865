// What a running job is given by whoever runs it.
#pragma once

#include <cstdint>

#include "engine/base/threads.h"
#include "engine/channel/channel.h"
#include "engine/correlations/supply.h"
#include "engine/crypto/stream.h"
#include "engine/runtime/shard_lanes.h"
#include "engine/values/signature.h"

namespace duet {

class Observer {
 public:
  virtual ~Observer() = default;

  // Called every few milliseconds of work with the work done so far. Throws to stop the job.
  virtual void Progress(std::uint64_t work) = 0;
  // Called as often during work in the clear, from any thread. Throws to stop the job.
  virtual void CheckStop() = 0;
  // Called before the first byte from which the peer can learn an output. Throws to stop the job.
  virtual void Releasing() = 0;
  // Whether the job has been stopped by this side's own doing, and not by the peer or the link, nor after
  // they had held it up.
  virtual bool StoppedHere() = 0;
};

struct Context {
  Party party;
  TaskId task;
  Channel& peer;
  Supply& supply;
  Observer& observer;
  Threads threads;
  ShardLanes* shard_lanes = nullptr;  // Null on both sides or on neither.
};

}  // namespace duet
