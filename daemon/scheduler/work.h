// A job as the scheduler sees it: agreed by both sides, planned, and waiting for a lane.
#pragma once

#include <cstdint>

#include "daemon/link/handshake.h"
#include "daemon/link/lane.h"
#include "daemon/scheduler/job_lanes.h"
#include "daemon/scheduler/job_supply.h"
#include "engine/base/errors.h"
#include "engine/planner/choice.h"

namespace duet {

// What keeps a queued job from starting. The numbers go on the wire.
enum class QueueReason : std::uint8_t { kLane, kOwnMemory, kPeersMemory, kKeys };
inline constexpr std::size_t kQueueReasonCount = 4;

// What a job runs with.
struct JobMeans {
  Lane& lane;
  TaskId task;
  JobSupply& supply;
  Threads threads;
  JobLanes* shard_lanes;  // Null for a short job.
};

class Work {
 public:
  virtual ~Work() = default;

  virtual const Cost& cost() const = 0;
  // What is reserved while it runs.
  virtual std::uint64_t memory() const = 0;
  // A measure of how long it runs, for comparing it with other jobs.
  virtual double size() const = 0;
  virtual const wire::JobOrder& order() const = 0;
  // Thread-safe, and it calls nothing that waits.
  virtual void NoteQueueReason(QueueReason reason) = 0;

  // Returns false if the job has ended meanwhile. After true, either Run returns or Fail is called.
  virtual bool Start() = 0;
  // From now until Run ends or Fail is called, stopping the job interrupts this lane.
  virtual void Occupy(Lane& lane) = 0;
  // Runs the job through to both sides' end of task.
  virtual void Run(const JobMeans& means) = 0;
  virtual void Fail(const Error& cause) = 0;

  // A long job never takes the last lane, and refills do not pause for it.
  bool is_long() const { return cost().unpooled_bytes() > 4 * kMiB || cost().flights > 256; }
};

}  // namespace duet
