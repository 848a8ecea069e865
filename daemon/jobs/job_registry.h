// This side's jobs with one peer, from their submission until their end is on the disk. The registry keeps each job's
// record in step with the store, the metrics and the job's callers. It says nothing to the peer.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "daemon/jobs/execution.h"
#include "daemon/jobs/job_mutex.h"
#include "daemon/jobs/negotiation.h"
#include "daemon/telemetry/metrics.h"
#include "daemon/threads/executor.h"

namespace duet {

// An entry belongs to the registry. A reference to it is good only until the JobMutex is released.
struct JobEntry {
  JobRecord record;
  std::shared_ptr<Job> job;
  std::string nonce;                             // Tells this submission from others of the same id.
  std::shared_ptr<const Submission> submission;  // Null once the job has ended.
  wire::Terms terms;
  std::string answers;  // If an offer made the job: the nonce of the peer's submission, with which the job ends.
  Negotiation negotiation;
  QueueReason queue_reason = QueueReason::kLane;  // At the follower: what the leader last said.
  bool was_queued_at_cut = false;   // A session ended while the job was queued, so the peer may have started it.
  bool has_stored_its_run = false;  // The record's `ran_to_end` is on the disk.

  const std::string& id() const { return record.key.id; }
  bool ended() const { return negotiation.stage() == Negotiation::Stage::kEnded; }
  bool running() const { return negotiation.stage() == Negotiation::Stage::kRunning; }
  bool awaits_start() const { return !ended() && !running(); }
  bool is_answer() const { return !answers.empty(); }
};

class JobRegistry final : public ExecutionOwner {
 public:
  // Hears these four of every job, once each and in this order. It may end jobs from within them.
  class Observer {
   public:
    virtual ~Observer() = default;

    virtual void OnAdded(JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) = 0;
    // The job has started, or is ending without a start. It still has its submission.
    virtual void OnStoppedWaiting(const JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) = 0;
    // The record has the outcome, which is not yet on the disk.
    virtual void OnEnded(const JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) = 0;
    virtual void OnRemoved(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) = 0;
  };

  JobRegistry(std::string peer, JobMutex& mutex, JobStore& store, PeerMetrics& metrics, Observer& observer);

  // The id must be free. `record` has what only the job's maker knows.
  std::shared_ptr<Job> Add(Submission submission, wire::Terms terms, JobRecord record, std::string answers)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  // Ending a job leaves its entry in place, so a loop over the entries may do that.
  std::map<std::string, JobEntry>& entries() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return entries_; }
  bool Has(const std::string& id) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return entries_.contains(id); }
  // Null if there is no such job, or it has ended.
  JobEntry* Unended(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Looks in the store too. Null if there is no such job.
  std::shared_ptr<Job> Find(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // The job that the same request made before. Null if the id is free, and throws if another request has taken it.
  std::shared_ptr<Job> FindRepeated(const Submission& submission, const Digest& request_hash)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // The state that the peer may learn of the job that has started under the id, if one has. An end shows only once it
  // is on the disk.
  std::optional<JobState> StartedState(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Counts a job from its start until it has left its lane, which is after its end.
  std::size_t jobs_on_lanes() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return on_lanes_; }

  // Shows the state of a job that has not ended to its callers.
  void SetState(JobEntry& entry, JobState state) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Fails a job, by way of its lane if it is running.
  void Abort(JobEntry& entry, const Error& reason, EndedBy by = EndedBy::kThisSide)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Ends a job at once. Only its lane may do that to a job that is running.
  void End(JobEntry& entry, Outcome outcome) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

 private:
  bool Start(const Execution& execution, Writer::Done recorded) override ABSL_LOCKS_EXCLUDED(kJobMutex);
  void Finish(const Execution& execution, Outcome outcome) override ABSL_LOCKS_EXCLUDED(kJobMutex);
  void FinishOffLane(const Execution& execution, std::function<Outcome()> complete) override
      ABSL_LOCKS_EXCLUDED(kJobMutex);
  void Leave() override ABSL_LOCKS_EXCLUDED(kJobMutex);

  void StopWaiting(const JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Record(JobEntry& entry, Outcome outcome) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Remove(JobEntry& entry, std::shared_ptr<const JobResult> result) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  const std::string peer_;
  JobMutex& mutex_;
  JobStore& store_;
  PeerMetrics& metrics_;
  Observer& observer_;

  std::map<std::string, JobEntry> entries_ ABSL_GUARDED_BY(kJobMutex);
  std::size_t on_lanes_ ABSL_GUARDED_BY(kJobMutex) = 0;
  Executor finisher_;  // It comes last, so that its thread ends first.
};

// A job that is in no registry, from its record. Null if the store has none.
std::shared_ptr<Job> StoredJob(JobStore& store, const JobKey& key);

}  // namespace duet
