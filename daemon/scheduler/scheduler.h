// Runs tasks on a session's lanes, each lane on a thread of its own.
//
// The leader sends an Order on an idle lane and the follower answers there, so the two sides cannot disagree about
// which task a lane carries. A session's first task reconciles the keys and the pools; jobs, their shards and blocks,
// and refills follow.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "daemon/link/session.h"
#include "daemon/pools/pools.h"
#include "daemon/scheduler/pacer.h"
#include "daemon/scheduler/work.h"
#include "engine/base/budget.h"
#include "engine/base/mutex.h"

namespace duet {

// `epoch` is zero for a reconciliation, which may make one.
TaskId HashTaskId(const Digest& lane_id, const TaskId& epoch, std::string_view leaders_nonce,
                  std::string_view followers_nonce);

class Scheduler {
 public:
  struct Environment {
    std::string peer;
    std::shared_ptr<Session> session;
    Pools& pools;
    Budget& memory;
    PeerMetrics& metrics;
    // The follower's own record of the job that an order names, or null if it has none that agrees.
    std::function<std::shared_ptr<Work>(const wire::JobOrder&)> find_work;
  };

  virtual ~Scheduler() = default;

  // Called once, when the object is whole, since the lanes call its virtual functions.
  void StartLanes();

  // Offers a job to the lanes for as long as its owner keeps it alive.
  virtual void Enqueue(std::weak_ptr<Work> work) = 0;

  // The first reconciliation is done.
  bool ready() const { return environment_.session->ready(); }

 protected:
  // An accepted task, and the keys that it runs under to its end.
  struct AcceptedTask {
    TaskId id;
    SharedEpoch epoch;
    std::shared_ptr<GeneratorState> generators;

    // Caches the generators' state for a later task to continue. This task must not use the state afterwards.
    void KeepGenerators() const { epoch->generators->Keep({std::string(AsText(id.digest)), generators}); }
  };

  struct RunningJob {
    std::shared_ptr<PrefetchQueue> prefetch;
    std::shared_ptr<JobLanes> shard_lanes;  // Null for a short job.
    SharedEpoch epoch;
  };
  using RunningJobs = std::map<std::string, RunningJob>;  // By the job's task id.

  explicit Scheduler(Environment environment) : environment_(std::move(environment)) {}

  // A subclass calls this before it is destroyed.
  void JoinLanes();

  static AcceptedTask MakeAcceptedTask(const Lane& lane, SharedEpoch epoch, const wire::Order& order,
                                       const wire::Answer& answer, GeneratorCache::Entry named);
  static std::string NewNonce();

  // The tasks, which are the same on both sides but for the order of the closing steps. What the follower makes is in
  // place before it says that it has ended, and the leader relies on it only after hearing that.
  void RunReconciliation(Lane& lane, const TaskId& task, KeyDomain domain);
  void RunJobBlock(Lane& lane, const AcceptedTask& task, PrefetchQueue& prefetch, JobBlockRef ref);
  // In a refill and a job, `begin` runs as the task's first step; in a job, once other lanes can find it.
  void RunRefill(Lane& lane, const AcceptedTask& task, const SharedBlock& block, GeneratorOptions options,
                 const std::function<void()>& begin);
  void RunJob(Lane& lane, const AcceptedTask& task, Work& work, PoolReservation& reservation,
              const std::function<void(const RunningJob&)>& begin);
  void RunSeat(Lane& lane, JobLanes& job, std::size_t seat) const;

  RunningJobs running_jobs() const;
  // How many threads one job should keep busy.
  std::size_t cores() const;
  const Environment& environment() const { return environment_; }
  Pools& pools() const { return environment_.pools; }

 private:
  // Waits for one task and runs it. Throws to have the lane closed, and redialled if the session goes on.
  virtual void ServeTask(Lane& lane) = 0;
  // There may be a new task for an idle lane.
  virtual void Wake() {}

  void RunLane(std::size_t index);
  TaskKeys TaskKeysOf(const AcceptedTask& task, Guard& guard) const {
    return {task.epoch->keys, environment_.session->leads(), guard, task.generators};
  }

  const Environment environment_;
  Pacer pacer_;
  mutable Mutex mutex_;
  RunningJobs running_jobs_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::thread> threads_;
};

}  // namespace duet
