#include "daemon/jobs/peer_jobs.h"

#include <utility>

#include "engine/base/text.h"

namespace duet {

PeerJobs::PeerJobs(std::string peer, JobPolicy policy, const Shared& shared, Pools& pools, Offers& offers,
                   PeerMetrics& metrics)
    : peer_(std::move(peer)),
      vault_(shared.folder.vault()),
      audit_(shared.audit),
      tables_(shared.tables),
      pools_(pools),
      generators_(shared.memory, [&pools](std::uint64_t most) { return pools.TrimGenerators(most); }),
      admission_(peer_, std::move(policy)),
      registry_(peer_, mutex_, shared.store, metrics, *this),
      announcements_(registry_),
      session_(mutex_, executor_,
               {.peer = peer_,
                .pools = pools,
                .memory = shared.memory,
                .metrics = metrics,
                .find_work = [this](const wire::JobOrder& order) { return negotiator_.FindWork(order); }},
               *this),
      fetched_(shared.folder, peer_),
      planner_(peer_, shared.circuits, served_, fetched_),
      negotiator_({.peer = peer_,
                   .mutex = mutex_,
                   .admission = admission_,
                   .registry = registry_,
                   .announcements = announcements_,
                   .session = session_,
                   .planners = planners_,
                   .store = shared.store,
                   .planner = planner_,
                   .pools = pools,
                   .memory = shared.memory,
                   .tables = tables_,
                   .audit = audit_}),
      timers_({.mutex = mutex_,
               .executor = executor_,
               .registry = registry_,
               .announcements = announcements_,
               .session = session_}),
      indexer_({.peer = peer_,
                .store = shared.folder,
                .offers = offers,
                .tables = tables_,
                .served = served_,
                .on_ready =
                    [this] {
                      const JobLock lock(mutex_);
                      answerer_.AnswerAllSoon();
                    }}),
      answerer_({.peer = peer_,
                 .mutex = mutex_,
                 .executor = executor_,
                 .admission = admission_,
                 .registry = registry_,
                 .announcements = announcements_,
                 .session = session_,
                 .offers = offers,
                 .indexer = indexer_,
                 .audit = audit_,
                 .metrics = metrics}),
      inquiries_(peer_, mutex_, registry_, session_) {
  JobLock lock(mutex_);
  SetIndexLimits();
  lock.Release();
  indexer_.Start();
}

// Their threads post to the executors.
PeerJobs::~PeerJobs() {
  indexer_.Stop();
  fetched_.Stop();
}

void PeerJobs::SetIndexLimits() {
  const JobPolicy& policy = admission_.policy();
  fetched_.SetLimits(policy.indexes, policy.free_disk);
  indexer_.SetLimits(policy.indexes, policy.free_disk);
}

void PeerJobs::SetPolicy(JobPolicy policy) {
  const JobLock lock(mutex_);
  admission_.set_policy(std::move(policy));
  SetIndexLimits();
  for (auto& [id, entry] : registry_.entries()) {
    if (!entry.awaits_start()) continue;
    if (const std::optional<Error> refusal =
            admission_.RefusalOf(entry.record.client, entry.record.program, entry.submission->method.security))
      registry_.Abort(entry, *refusal);
  }
  answerer_.AnswerAllSoon();
}

Security PeerJobs::min_security() const {
  const JobLock lock(mutex_);
  return admission_.policy().min_security;
}

std::shared_ptr<Job> PeerJobs::Submit(Submission submission) {
  CheckName("the job id", submission.id);
  wire::Terms terms = TermsOf(submission);
  const Digest request_hash = HashRequest(peer_, submission, terms, vault_.hash_key());

  JobLock lock(mutex_);
  if (std::shared_ptr<Job> earlier = Admit(submission, request_hash)) return earlier;
  if (HasOwnTables(submission.sketch().graph, submission.party)) {
    // The policy may change and the id may be taken during the check, so the job is admitted again afterwards.
    admission_.Release(submission);
    lock.Release();
    tables_.CheckEarly(submission);
    lock.Retake();
    if (std::shared_ptr<Job> earlier = Admit(submission, request_hash)) return earlier;
  }
  return registry_.Add(std::move(submission), std::move(terms), {.request_hash = request_hash}, "");
}

std::shared_ptr<Job> PeerJobs::Admit(const Submission& submission, const Digest& request_hash) {
  try {
    if (std::shared_ptr<Job> earlier = registry_.FindRepeated(submission, request_hash)) return earlier;
    admission_.Reserve(submission);
    return nullptr;
  } catch (const Error& error) {
    audit_.PostRefusal(
        {.client = submission.client, .peer = peer_, .job = submission.id, .program = submission.program->digest()},
        error);
    throw;
  }
}

std::shared_ptr<Job> PeerJobs::Find(const std::string& id) {
  const JobLock lock(mutex_);
  return registry_.Find(id);
}

void PeerJobs::Cancel(const std::string& id) {
  const JobLock lock(mutex_);
  if (JobEntry* entry = registry_.Unended(id))
    registry_.Abort(*entry, Error(Code::kCancelled, "the job was cancelled"));
}

void PeerJobs::Close(const Error& reason) {
  const JobLock lock(mutex_);
  admission_.Close(reason);
  for (auto& [id, entry] : registry_.entries()) {
    if (entry.awaits_start()) registry_.Abort(entry, reason);
  }
}

void PeerJobs::Drain(Clock::time_point deadline) {
  JobLock lock(mutex_);
  lock.WaitUntil(deadline, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return registry_.jobs_on_lanes() == 0; });
  lock.Release();
  pools_.FinishChecks();
  lock.Retake();
  for (auto& [id, entry] : registry_.entries()) {
    if (entry.running()) registry_.Abort(entry, admission_.closed().value());
  }
  lock.Wait([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return registry_.entries().empty(); });
}

std::optional<ReadyLink> PeerJobs::ready_link() const {
  const JobLock lock(mutex_);
  if (!session_.ready()) return std::nullopt;
  const Session& session = *session_.current();
  return ReadyLink{.lanes = session.lane_count(), .leads = session.leads(), .awaited_ids = announcements_.AwaitedIds()};
}

void PeerJobs::OnAdded(JobEntry& entry) {
  timers_.Set(entry);
  negotiator_.Begin(entry);
}

void PeerJobs::OnStoppedWaiting(const JobEntry& entry) {
  if (entry.is_answer()) {
    answerer_.Release(entry.record.offer);
  } else {
    admission_.Release(*entry.submission);
  }
  negotiator_.ForgetPeersHalf(entry);
}

void PeerJobs::OnEnded(const JobEntry& entry) {
  timers_.Cancel(entry);
  const std::optional<Error>& error = entry.record.error;
  if (!error || RanToEnd(entry.record)) return;
  negotiator_.AnnounceFailure(entry, error->code());
  if (error->code() == Code::kCheating) answerer_.StopAfterCheating();
  if (error->code() == Code::kBrokenOff) negotiator_.RefuseSuspended();
}

void PeerJobs::OnRemoved(const std::string& id) {
  // No offer could answer an announcement that came while the ended job still held the id.
  if (announcements_.Find(id)) answerer_.AnswerAllSoon();
}

void PeerJobs::OnSessionBegan() {
  served_.SetSession(session_.current());
  fetched_.SetSession(session_.current());
  negotiator_.OnSessionBegan();
}

void PeerJobs::OnSessionMessage(const wire::Control& message) {
  if (message.has_announcement() && negotiator_.Hear(message.announcement())) answerer_.Answer(message.announcement());
  if (message.has_ending()) negotiator_.Hear(message.ending());
  if (message.has_spent()) negotiator_.Hear(message.spent());
  if (message.has_refusal()) negotiator_.Hear(message.refusal());
  if (message.has_queued_job()) negotiator_.Hear(message.queued_job());
  if (message.has_inquiry()) inquiries_.Hear(message.inquiry());
  if (message.has_inquiry_answer()) inquiries_.Hear(message.inquiry_answer());
  served_.Hear(message);
  fetched_.Hear(message);
}

void PeerJobs::OnSessionEnded(const std::string& reason) {
  served_.SetSession(nullptr);
  fetched_.SetSession(nullptr);
  negotiator_.OnSessionEnded(reason);
  timers_.OnLinkDown();
}

}  // namespace duet
