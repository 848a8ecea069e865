// A job from its agreement to its end on a lane.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <optional>

#include "daemon/jobs/job.h"
#include "daemon/jobs/job_planner.h"
#include "daemon/scheduler/work.h"
#include "daemon/store/job_store.h"
#include "engine/base/mutex.h"

namespace duet {

// How a job ends. One with a marked output has an error as well as all that a success has.
struct Outcome {
  std::optional<Error> error;
  bool peer_may_have_output = false;
  JobStats stats;
  std::shared_ptr<const JobResult> result;
  JobStore::SealedResult sealed;
  JobStore::Room room;
};

// Who ended a job.
enum class EndedBy : std::uint8_t { kThisSide, kPeerOrLink };

class Execution;

// The job registry's side of an execution.
class ExecutionOwner {
 public:
  virtual ~ExecutionOwner() = default;

  // Marks the job as running, unless it has ended, and calls `recorded` when that is on the disk.
  virtual bool Start(const Execution& execution, Writer::Done recorded) = 0;
  // Called once for a job that started.
  virtual void Finish(const Execution& execution, Outcome outcome) = 0;
  // In place of Finish, if the time that `complete` takes is a secret. It runs on another thread, and must not throw.
  // To the peer the job has already succeeded.
  virtual void FinishOffLane(const Execution& execution, std::function<Outcome()> complete) = 0;
  // After either: the job has left its lane.
  virtual void Leave() = 0;
};

class Execution final : public Work, private Observer, public std::enable_shared_from_this<Execution> {
 public:
  // `order` lacks only the plan's hash. Throws LimitPassed if the disk has no room for the result.
  Execution(ExecutionOwner& owner, const JobStore& store, std::shared_ptr<Job> job,
            std::shared_ptr<const Submission> submission, PlannedJob planned, const Network& network,
            wire::JobOrder order);

  const Backend& protocol() const { return *choice_.protocol; }
  bool Learns(Party party) const;

  // Interrupts a job that started, which then fails with the first reason given, unless the peer cheated. Thread-safe.
  void Stop(const Error& reason, EndedBy by = EndedBy::kThisSide);

  const Cost& cost() const override { return cost_; }
  std::uint64_t memory() const override { return memory_; }
  double size() const override { return size_; }
  const wire::JobOrder& order() const override { return order_; }
  void NoteQueueReason(QueueReason reason) override;
  bool Start() override;
  void Occupy(Lane& lane) override;
  void Run(const JobMeans& means) override;
  void Fail(const Error& cause) override;

 private:
  void Progress(std::uint64_t work) override;
  void CheckStop() override;
  void Releasing() override;
  bool StoppedHere() override;

  // Secures room for the result, and waits until RUNNING is on the disk.
  void Begin();
  void LeaveLane();
  JobStats TakeStats(const JobMeans& means) const;
  // The outcome of a job that has run to its end. The second is for a query, and does not throw.
  Outcome Complete(Values values, const JobStats& stats);
  Outcome CompleteQuery(Values values, const JobStats& stats);
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_time_).count(); }

  ExecutionOwner& owner_;
  const JobStore& store_;
  const std::shared_ptr<Job> job_;
  const std::shared_ptr<const Submission> submission_;
  const std::shared_ptr<const Values> inputs_;  // As in PlannedJob.
  const Choice choice_;
  const Cost cost_;
  const std::uint64_t memory_;
  const double size_;
  const std::uint64_t result_bytes_;
  wire::JobOrder order_;

  // Used by the lane's thread alone, and then by the one that completes a query.
  JobStore::Room room_;
  Clock::time_point start_time_;
  bool released_ = false;
  bool finished_ = false;

  Mutex mutex_;
  std::condition_variable changed_;
  bool recorded_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<Error> stop_reason_ ABSL_GUARDED_BY(mutex_);
  bool stopped_here_ ABSL_GUARDED_BY(mutex_) = false;
  Clock::time_point last_progress_ ABSL_GUARDED_BY(mutex_);
  Lane* lane_ ABSL_GUARDED_BY(mutex_) = nullptr;
};

}  // namespace duet
