// The side that decides what runs on which lane: jobs first, in order, then blocks for running jobs, and then refills.
//
// Long jobs do not starve shorter ones. They leave one lane, and some of the memory, to short jobs. When they have
// taken all their lanes, a long job that is much shorter than each of them overtakes on one of the spare lanes. While
// none does, those lanes make blocks for the running jobs. The lanes for shards go to the long jobs that start first.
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
    QueueReason reason = QueueReason::kLane;  // As both sides were last told.
  };
  struct ReconciliationTask {
    KeyDomain domain;
  };
  struct JobTask {
    std::shared_ptr<Work> work;
    Reservation memory;
    SharedEpoch epoch;
    std::list<Queued>::iterator place;  // In `ordered_`, until the follower answers.
    bool overtakes = false;
  };
  struct JobBlockTask {
    std::string job_task;
    RunningJob job;
    JobBlockRef ref;
    bool is_on_spare_lane;
  };
  struct SeatTask {
    std::string job_task;
    std::shared_ptr<JobLanes> job;
    std::size_t seat;
  };
  struct RefillTask {
    Refill refill;
    Reservation memory;
    SharedBlock block;
    SharedEpoch epoch;
  };
  using Task = std::variant<ReconciliationTask, JobTask, JobBlockTask, SeatTask, RefillTask>;

  void ServeTask(Lane& lane) override;
  void Wake() override;

  Task AwaitTask();
  // Counts the lane that the task takes, and wakes another if there may be more to do.
  void CountAsRunning(const Task& task) ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_);
  std::optional<Task> PickTask() ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_);
  std::optional<Task> PickReconciliation(KeyDomain domain) ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_);
  std::optional<Task> PickJob(bool may_be_bulk) ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_);
  // The size of the largest long job that may pass this one. One that waits for memory is passed only by much shorter
  // ones, or it might wait for ever.
  static double LargestToPass(const Queued& queued);
  bool MayOvertake(const Work& work) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_);
  void SetReason(Queued& queued, Work& work, QueueReason reason) const;
  bool DoesAJobLackMemory() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_);
  std::optional<Task> PickJobBlock(bool on_spare_lane) ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_);
  std::optional<Task> PickRefill() ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_);
  // The domain's live epoch, or null while it has none or one is being made.
  SharedEpoch EpochOf(KeyDomain domain) ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_);
  static bool TakesSpareLane(const Task& task);
  // The long jobs, blocks and refills that do not.
  static bool IsBulk(const Task& task);

  // Returns the task if the follower accepts it. `to_make` is what it will generate.
  static std::optional<AcceptedTask> SendOrder(Lane& lane, const SharedEpoch& epoch, const std::vector<Demand>& to_make,
                                               wire::Order order, wire::Answer& answer);
  void Lead(Lane& lane, const ReconciliationTask& task);
  void Lead(Lane& lane, const JobTask& task);
  void Lead(Lane& lane, const JobBlockTask& task);
  void Lead(Lane& lane, const SeatTask& task);
  void Lead(Lane& lane, const RefillTask& task);
  // Gives a long job that has just started the lanes for shards that are free, and has other lanes look for work.
  void BeginLongJob(const TaskId& task, const Work& work, const RunningJob& job);

  Mutex queue_mutex_;
  std::condition_variable changed_;
  std::list<Queued> queue_ ABSL_GUARDED_BY(queue_mutex_);
  std::list<Queued> ordered_ ABSL_GUARDED_BY(queue_mutex_);
  RefillPlanner planner_ ABSL_GUARDED_BY(queue_mutex_);
  std::size_t bulk_lanes_ ABSL_GUARDED_BY(queue_mutex_) = 0;
  std::size_t job_lanes_ ABSL_GUARDED_BY(queue_mutex_) = 0;
  std::size_t spare_lanes_taken_ ABSL_GUARDED_BY(queue_mutex_) = 0;
  std::list<SeatTask> seats_ ABSL_GUARDED_BY(queue_mutex_);             // That no lane has picked yet.
  std::size_t shard_lanes_taken_ ABSL_GUARDED_BY(queue_mutex_) = 0;     // With those.
  std::multiset<double> long_job_sizes_ ABSL_GUARDED_BY(queue_mutex_);  // Of those on lanes.
  Clock::time_point refills_rest_until_ ABSL_GUARDED_BY(queue_mutex_);  // If a long job is on a lane.
  std::set<KeyDomain> reconciling_ ABSL_GUARDED_BY(queue_mutex_);
  // When to try again after the follower has put off new keys.
  std::map<KeyDomain, Clock::time_point> keys_not_before_ ABSL_GUARDED_BY(queue_mutex_);
  bool awaits_keys_ ABSL_GUARDED_BY(queue_mutex_) = false;  // Keys are wanted, and may be made after a pause.
  bool stopping_ ABSL_GUARDED_BY(queue_mutex_) = false;
};

}  // namespace duet
