// A job as the scheduler sees it: agreed by both sides, planned, and waiting for a lane.
#pragma once

#include <cstdint>

#include "daemon/link/handshake.h"
#include "daemon/link/lane.h"
#include "daemon/scheduler/job_supply.h"
#include "engine/base/errors.h"
#include "engine/planner/choice.h"

namespace duet {

class Work {
 public:
  virtual ~Work() = default;

  virtual const Cost& cost() const = 0;
  virtual const wire::JobOrder& order() const = 0;

  // Returns false if the job has ended meanwhile. After true, either Run returns or Fail is called.
  virtual bool Start() = 0;
  // Runs the job through to both sides' end of task.
  virtual void Run(Lane& lane, const TaskId& task, JobSupply& supply) = 0;
  virtual void Fail(const Error& cause) = 0;

  // A long job never takes the last lane, and refills do not pause for it.
  bool is_long() const { return cost().unpooled_bytes() > 4 * kMiB || cost().flights > 256; }
  // What is reserved while it runs.
  std::uint64_t memory() const { return cost().memory + PrefetchQueue::MemoryFor(cost().demands); }
};

}  // namespace duet
