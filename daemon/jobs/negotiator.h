// Brings this side's jobs and the peer's to agreement, has them planned, and queues them for a lane.
//
// Each side announces its unstarted jobs, and compares the terms as soon as it has both submissions of an id. So both
// find a mismatch for themselves, and neither relies on the other's word.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "daemon/jobs/admission.h"
#include "daemon/jobs/job_registry.h"
#include "daemon/jobs/peer_announcements.h"
#include "daemon/jobs/peer_session.h"
#include "daemon/jobs/table_checker.h"
#include "daemon/store/audit_log.h"

namespace duet {

class Negotiator {
 public:
  struct Environment {
    std::string peer;
    JobMutex& mutex;
    const Admission& admission;
    JobRegistry& registry;
    PeerAnnouncements& announcements;
    PeerSession& session;
    Executor& planners;
    const JobStore& store;
    JobPlanner& planner;
    Pools& pools;
    const Budget& memory;
    TableChecker& tables;
    AuditLog& audit;
  };
  explicit Negotiator(Environment environment) : env_(std::move(environment)) {}

  // Announces a new job, and compares it with the peer's if that has come.
  void Begin(JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Forgets the peer's half of a job that starts or ends, so that no later submission agrees with it.
  void ForgetPeersHalf(const JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void AnnounceFailure(const JobEntry& entry, Code code) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Fails the queued jobs whose level of security has just been suspended.
  void RefuseSuspended() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  void OnSessionBegan() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Fails the jobs that run and those that offers made. The others wait for the next session.
  void OnSessionEnded(const std::string& reason) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  // Returns whether the announcement waits with no job of ours under its id, so that an offer may answer it.
  bool Hear(const wire::Announcement& announcement) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Hear(const wire::Ending& ending) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Hear(const wire::Spent& spent) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Hear(const wire::Refusal& refusal) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Hear(const wire::QueuedJob& queued) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  // The follower's queued job that a leader's order names, or null if it has none that agrees. It may wait a moment.
  std::shared_ptr<Work> FindWork(const wire::JobOrder& order) ABSL_LOCKS_EXCLUDED(kJobMutex);

 private:
  void Announce(const JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void TryToAgree(JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Runs on a planner's thread, and holds the mutex only before and after the planning. If the plan needs an index
  // that the caller lacks, it runs again once that is there.
  void MakePlan(std::uint64_t plan, const Agreed& agreed, const wire::JobOrder& order) ABSL_LOCKS_EXCLUDED(kJobMutex);
  void FailPlan(std::uint64_t plan, const wire::JobOrder& order, const Error& reason) ABSL_LOCKS_EXCLUDED(kJobMutex);
  // Null if the job has ended or gone back to waiting since the plan was asked for.
  JobEntry* EntryAwaiting(std::uint64_t plan, const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Throws if the planned job cannot run.
  void Queue(JobEntry& entry, std::shared_ptr<Execution> execution) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void WaitAgain(JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  const Environment env_;
  std::uint64_t plans_begun_ ABSL_GUARDED_BY(kJobMutex) = 0;
};

}  // namespace duet
