// The side that decides what runs on which lane: jobs first, in order, then blocks for running jobs, and then refills.
#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <set>
#include <variant>

#include "daemon/scheduler/refill_planner.h"
#include "daemon/scheduler/scheduler.h"

namespace duet {

class Leader final : public Scheduler {
 public:
  explicit Leader(Environment environment) : Scheduler(std::move(environment)) {}
  ~Leader() override;

  void Enqueue(std::weak_ptr<Work> work) override;

 private:
  struct Queued {
    std::weak_ptr<Work> work;
    Clock::time_point not_before;
  };
  struct ReconciliationTask {
    KeyDomain domain;
  };
  struct JobTask {
    std::shared_ptr<Work> work;
    Reservation memory;
    SharedEpoch epoch;
  };
  struct BlockTask {
    std::string job_task;
    RunningJob job;
    JobBlockRef ref;
  };
  struct RefillTask {
    Refill refill;
    SharedBlock block;
    SharedEpoch epoch;
  };
  using Task = std::variant<ReconciliationTask, JobTask, BlockTask, RefillTask>;

  void ServeTask(Lane& lane) override;
  void Wake() override;

  Task AwaitTask();
  // These need the queue's mutex.
  std::optional<Task> PickTask();
  std::optional<Task> PickReconciliation(KeyDomain domain);
  std::optional<Task> PickJob(bool may_be_bulk);
  std::optional<Task> PickBlock();
  std::optional<Task> PickRefill();
  // Null while it is being made.
  SharedEpoch EpochOf(KeyDomain domain);
  // Long jobs, blocks and refills. They never take the last lane, so a small job does not queue behind them.
  static bool IsBulk(const Task& task);

  // Returns the task if the follower accepts it. `to_make` is what it will generate.
  static std::optional<Keyed> SendOrder(Lane& lane, const SharedEpoch& epoch, const std::vector<Demand>& to_make,
                                        wire::Order order, wire::Answer& answer);
  void Lead(Lane& lane, const ReconciliationTask& task);
  void Lead(Lane& lane, const JobTask& task);
  void Lead(Lane& lane, const BlockTask& task);
  void Lead(Lane& lane, const RefillTask& task);

  std::mutex queue_mutex_;
  std::condition_variable changed_;
  std::list<Queued> queue_;
  RefillPlanner planner_;
  std::size_t bulk_lanes_ = 0;
  std::size_t job_lanes_ = 0;
  std::set<KeyDomain> reconciling_;
  std::map<KeyDomain, Clock::time_point> keys_not_before_;  // After the follower has put off new keys.
  bool awaits_keys_ = false;                                // Some are wanted, and may be made after a pause.
  bool stopping_ = false;
};

}  // namespace duet
