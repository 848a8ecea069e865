// Everything about the jobs with one peer. It owns the parts below, takes clients' requests, and passes the events of
// the session and of the registry to the parts that they concern. Thread-safe.
//
//   Admission           which jobs may wait
//   JobRegistry         this side's jobs and their records
//   PeerAnnouncements   the peer's unstarted jobs
//   PeerSession         the link's session and its scheduler
//   JobPlanner          plans, through the indexes that the peer serves or fetches
//   Negotiator          agreeing with the peer, planning and queueing
//   JobTimers           timeouts and deadlines
//   OfferIndexer        the indexes of this side's offers
//   OfferAnswerer       the jobs that standing offers make
//   Inquiries           asking how a job stands at the peer
//
// A part calls only parts that are listed above it. They all share one JobMutex.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/jobs/admission.h"
#include "daemon/jobs/inquiries.h"
#include "daemon/jobs/job_registry.h"
#include "daemon/jobs/job_timers.h"
#include "daemon/jobs/negotiator.h"
#include "daemon/jobs/offer_answerer.h"
#include "daemon/jobs/peer_announcements.h"
#include "daemon/jobs/peer_session.h"
#include "daemon/threads/executor.h"

namespace duet {

struct ReadyLink {
  std::size_t lanes;
  bool leads;
  std::vector<std::string> awaited_ids;
};

class PeerJobs final : private JobRegistry::Observer, private PeerSession::Observer {
 public:
  // What the jobs with all peers share.
  struct Shared {
    JobStore& store;
    const Store& folder;
    CircuitCache& circuits;
    Budget& memory;
    TableChecker& tables;
    AuditLog& audit;
  };
  PeerJobs(std::string peer, JobPolicy policy, const Shared& shared, Pools& pools, Offers& offers,
           PeerMetrics& metrics);
  ~PeerJobs() override;

  // Fails the waiting jobs that the new policy would refuse.
  void SetPolicy(JobPolicy policy) ABSL_LOCKS_EXCLUDED(kJobMutex);
  Security min_security() const ABSL_LOCKS_EXCLUDED(kJobMutex);

  // Returns the job that the same request made before, if there is one that started or has not ended.
  std::shared_ptr<Job> Submit(Submission submission) ABSL_LOCKS_EXCLUDED(kJobMutex);
  // Finds an unfinished job or a stored one. Null if there is none.
  std::shared_ptr<Job> Find(const std::string& id) ABSL_LOCKS_EXCLUDED(kJobMutex);
  void Cancel(const std::string& id) ABSL_LOCKS_EXCLUDED(kJobMutex);

  // Refuses new jobs, and fails those that have not started.
  void Close(const Error& reason) ABSL_LOCKS_EXCLUDED(kJobMutex);
  // After Close: lets running jobs go on until `deadline`, fails the rest, and returns when all are recorded.
  void Drain(Clock::time_point deadline) ABSL_LOCKS_EXCLUDED(kJobMutex);

  // Returns nothing unless jobs can run now.
  std::optional<ReadyLink> ready_link() const ABSL_LOCKS_EXCLUDED(kJobMutex);

  LinkHandler& link_handler() { return session_; }
  OfferAnswerer& answerer() { return answerer_; }
  const FetchedIndexes& fetched_indexes() const { return fetched_; }
  Inquiries& inquiries() { return inquiries_; }

 private:
  // Returns the job that the same request made before, or else takes room for a new one and returns null.
  std::shared_ptr<Job> Admit(const Submission& submission, const Digest& request_hash)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  void SetIndexLimits() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  void OnAdded(JobEntry& entry) override ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void OnStoppedWaiting(const JobEntry& entry) override ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void OnEnded(const JobEntry& entry) override ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void OnRemoved(const std::string& id) override ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  void OnSessionBegan() override ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void OnSessionMessage(const wire::Control& message) override ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void OnSessionPaused() override ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { timers_.OnLinkDown(); }
  void OnSessionEnded(const std::string& reason) override ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  const std::string peer_;
  const Vault& vault_;
  AuditLog& audit_;
  TableChecker& tables_;
  Pools& pools_;
  const Budget::CacheEntry generators_;

  mutable JobMutex mutex_;
  Admission admission_;
  JobRegistry registry_;
  PeerAnnouncements announcements_;
  PeerSession session_;
  ServedIndexes served_;
  FetchedIndexes fetched_;
  JobPlanner planner_;
  Negotiator negotiator_;
  JobTimers timers_;
  OfferIndexer indexer_;
  OfferAnswerer answerer_;
  Inquiries inquiries_;

  // The executors come last, so that their threads end before any part is destroyed.
  Executor executor_;     // Runs the session's events, the timers and the offers' answers.
  Executor planners_{3};  // One thread more than may compile large circuits at once.
};

}  // namespace duet
