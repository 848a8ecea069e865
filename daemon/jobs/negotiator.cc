#include "daemon/jobs/negotiator.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "daemon/link/network_terms.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// An order can overtake the announcement that it follows, which is on another connection.
constexpr Milliseconds kWaitForAnnouncement(1000);
constexpr Milliseconds kPlanRetryPause(250);
constexpr const char* kPeersHalf = "the peer to submit it";

// What our job fails with when the peer's has ended with `code`. No text of the peer's is shown.
Error BecauseThePeerEnded(const std::string& code) {
  switch (ParseCode(code).value_or(Code::kInternal)) {
    case Code::kCancelled:
      return {Code::kCancelled, "the peer cancelled the job"};
    case Code::kDeadlineExceeded:
      return {Code::kDeadlineExceeded, "the job did not end within the peer's deadline"};
    case Code::kPeerTimeout:
    case Code::kQueueTimeout:
      return {Code::kPeerTimeout, "the peer's timeout passed before the job started"};
    case Code::kTermsMismatch:
      return TermsMismatch("the term 'plan' differs: the two daemons would not run the job in the same way");
    case Code::kRefused:
      return Refused(
          "the peer refused the job, and its own record says why; the job may have more rows or outputs, or less "
          "security, than the peer allows");
    case Code::kLinkLost:
      return LinkLost("the peer lost the job's lane");
    case Code::kRestarted:
      return LinkLost("the peer's daemon is stopping");
    default:
      return {Code::kPeerFailed, "the job failed at the peer with {}", Printable(code, 32)};
  }
}

std::string DescribeLengths(const Signature& signature, const Shape& shape) {
  std::vector<std::string> lengths;
  for (std::size_t i = 0; i < shape.lengths.size(); ++i) {
    const Length& length = signature.lengths[i];
    if (!length.fixed && shape.lengths[i]) lengths.push_back(fmt::format("{}={}", length.name, *shape.lengths[i]));
  }
  return fmt::to_string(fmt::join(lengths, ", "));
}

}  // namespace

void Negotiator::Begin(JobEntry& entry) {
  entry.job->SetWaitingFor(kPeersHalf);
  SetNetwork(env_.admission.policy().network, entry.terms);
  entry.terms.set_index_room(env_.admission.policy().indexes);
  Announce(entry);
  TryToAgree(entry);
}

void Negotiator::ForgetPeersHalf(const JobEntry& entry) {
  if (entry.running()) {
    env_.announcements.Remove(entry.id());  // Whichever submission it is, no offer may run the id again.
  } else {
    env_.announcements.RemoveSubmission(entry.id(), entry.negotiation.peers_nonce());
  }
}

void Negotiator::AnnounceFailure(const JobEntry& entry, Code code) {
  wire::Control message;
  wire::Ending& ending = *message.mutable_ending();
  ending.set_job_id(entry.id());
  ending.set_submission(entry.nonce);
  ending.set_compared_with(entry.negotiation.peers_nonce());
  // The peer finds a fault in the program for itself, and is not told of one in this side's inputs.
  ending.set_code(std::string(CodeName(code == Code::kBadInput ? Code::kRefused : code)));
  env_.session.Send(message);
}

void Negotiator::RefuseSuspended() {
  for (auto& [id, entry] : env_.registry.entries()) {
    if (entry.negotiation.stage() != Negotiation::Stage::kQueued) continue;
    const std::string why = env_.pools.WhySuspended(entry.negotiation.execution()->protocol().security());
    if (!why.empty()) env_.registry.Abort(entry, Refused("{}", why));
  }
}

void Negotiator::OnSessionBegan() {
  for (const auto& [id, entry] : env_.registry.entries()) {
    if (!entry.ended()) Announce(entry);
  }
}

void Negotiator::OnSessionEnded(const std::string& reason) {
  env_.announcements.Clear();
  for (auto& [id, entry] : env_.registry.entries()) {
    if (entry.ended()) continue;
    // The peer announces its unstarted jobs again, and an offer then answers anew.
    if (entry.running() || entry.is_answer()) {
      env_.registry.Abort(entry, LinkLost("the link to {} was lost: {}", env_.peer, reason), EndedBy::kPeerOrLink);
    } else if (entry.negotiation.stage() != Negotiation::Stage::kWaiting) {
      entry.was_queued_at_cut |= entry.negotiation.stage() == Negotiation::Stage::kQueued;
      WaitAgain(entry);
    }
  }
}

bool Negotiator::Hear(const wire::Announcement& announcement) {
  const std::string& id = announcement.job_id();
  CheckName("the peer's job id", id);
  if (announcement.submission().empty()) throw PeerMisbehaved("the peer announced job {} with no submission", id);
  if (const std::optional<JobState> spent = env_.registry.StartedState(id)) {
    wire::Control message;
    message.mutable_spent()->set_job_id(id);
    message.mutable_spent()->set_submission(announcement.submission());
    message.mutable_spent()->set_state(std::string(StateName(*spent)));
    env_.session.Send(message);
    env_.audit.PostRefusal({.peer = env_.peer, .job = id},
                           Error(Code::kIdInUse, "the peer asked for an id that has run"));
    return false;
  }
  env_.announcements.Add(announcement, env_.admission.reserved_jobs());
  if (JobEntry* entry = env_.registry.Unended(id)) TryToAgree(*entry);
  return !env_.registry.Has(id);
}

void Negotiator::Hear(const wire::Ending& ending) {
  env_.announcements.RemoveSubmission(ending.job_id(), ending.submission());
  JobEntry* entry = env_.registry.Unended(ending.job_id());
  if (entry == nullptr) return;
  Negotiation& negotiation = entry->negotiation;
  if (negotiation.stage() == Negotiation::Stage::kWaiting || negotiation.peers_nonce() != ending.submission()) return;
  if (!entry->running() && !entry->is_answer() && ending.compared_with() != entry->nonce) {
    WaitAgain(*entry);  // The peer's job ended before it met ours, so ours waits as if it had come a moment later.
  } else if (negotiation.is_planning() && !negotiation.awaits_index()) {
    negotiation.Abandon(BecauseThePeerEnded(ending.code()));
  } else {
    env_.registry.Abort(*entry, BecauseThePeerEnded(ending.code()), EndedBy::kPeerOrLink);
  }
}

void Negotiator::Hear(const wire::Spent& spent) {
  JobEntry* entry = env_.registry.Unended(spent.job_id());
  if (entry == nullptr || entry->nonce != spent.submission() || entry->running()) return;
  if (entry->was_queued_at_cut) {
    env_.registry.Abort(*entry, LinkLost("the link was lost as {} started the job; use a new id", env_.peer));
    return;
  }
  const Error reason(Code::kIdInUse, "{} has already started a job with id {}, which is {} there; use a new id",
                     env_.peer, spent.job_id(), Printable(spent.state(), 16));
  // The peer may have an output from that run, which this side has no record of.
  env_.registry.End(*entry, {.error = reason, .peer_may_have_output = true});
}

void Negotiator::Hear(const wire::Refusal& refusal) {
  JobEntry* entry = env_.registry.Unended(refusal.job_id());
  if (entry == nullptr || entry->nonce != refusal.submission() || entry->running()) return;
  env_.registry.Abort(*entry,
                      Refused("{} refused the job: {}", env_.peer, Printable(refusal.reason(), kLongestRefusal)));
}

// It may come while this side still plans.
void Negotiator::Hear(const wire::QueuedJob& queued) {
  if (queued.reason() >= kQueueReasonCount)
    throw PeerMisbehaved("the peer says that a job waits for something unknown");
  JobEntry* entry = env_.registry.Unended(queued.job_id());
  if (entry == nullptr) return;
  entry->queue_reason = static_cast<QueueReason>(queued.reason());
  if (const auto& execution = entry->negotiation.execution()) execution->NoteQueueReason(entry->queue_reason);
}

std::shared_ptr<Work> Negotiator::FindWork(const wire::JobOrder& order) {
  JobLock lock(env_.mutex);
  JobEntry* entry = nullptr;
  lock.WaitUntil(Clock::now() + kWaitForAnnouncement, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) {
    entry = env_.registry.Unended(order.job_id());
    return entry == nullptr || entry->negotiation.execution() || !env_.session.current();
  });
  if (entry == nullptr) return nullptr;
  const Negotiation& negotiation = entry->negotiation;
  if (negotiation.stage() != Negotiation::Stage::kQueued || order.follower_submission() != entry->nonce ||
      order.leader_submission() != negotiation.peers_nonce()) {
    return nullptr;
  }
  if (order.plan_hash() == negotiation.execution()->order().plan_hash()) return negotiation.execution();
  env_.registry.Abort(*entry, BecauseThePeerEnded(std::string(CodeName(Code::kTermsMismatch))));
  return nullptr;
}

void Negotiator::Announce(const JobEntry& entry) {
  wire::Control message;
  wire::Announcement& announcement = *message.mutable_announcement();
  announcement.set_job_id(entry.id());
  announcement.set_submission(entry.nonce);
  *announcement.mutable_terms() = entry.terms;
  announcement.set_answers(entry.answers);
  env_.session.Send(message);
}

void Negotiator::TryToAgree(JobEntry& entry) {
  const SharedAnnouncement theirs = env_.announcements.Find(entry.id());
  if (!theirs || entry.negotiation.stage() != Negotiation::Stage::kWaiting) return;
  // An offer's answer to an earlier submission of ours is about to end.
  if (!theirs->answers().empty() && theirs->answers() != entry.nonce) return;
  const std::uint64_t plan = ++plans_begun_;
  entry.negotiation.BeginPlanning(theirs->submission(), plan);
  entry.job->SetWaitingFor("its circuits to be made");
  try {
    Agreed agreed = Agree(*entry.submission, entry.terms, theirs->terms());
    entry.record.lengths = DescribeLengths(entry.submission->signature, agreed.shape);
    const bool leads = env_.session.current()->leads();
    wire::JobOrder order;
    order.set_job_id(entry.id());
    order.set_leader_submission(leads ? entry.nonce : theirs->submission());
    order.set_follower_submission(leads ? theirs->submission() : entry.nonce);
    env_.planners.Post([this, plan, agreed = std::move(agreed), order] { MakePlan(plan, agreed, order); });
  } catch (const std::exception& exception) {
    env_.registry.Abort(entry, AsError(exception));
  }
}

void Negotiator::MakePlan(std::uint64_t plan, const Agreed& agreed, const wire::JobOrder& order) {
  std::shared_ptr<Job> job;
  std::shared_ptr<const Submission> submission;
  {
    const JobLock lock(env_.mutex);
    const JobEntry* entry = EntryAwaiting(plan, order.job_id());
    if (entry == nullptr) return;
    job = entry->job;
    submission = entry->submission;
  }
  std::shared_ptr<Execution> execution;
  std::optional<Error> failure;
  try {
    std::optional<PlannedJob> planned = env_.planner.Plan(submission, agreed, [=, this](std::optional<Error> lack) {
      env_.planners.Post(
          [=, this, lack = std::move(lack)] { lack ? FailPlan(plan, order, *lack) : MakePlan(plan, agreed, order); });
    });
    env_.tables.CheckLate(*submission, agreed.shape);
    if (planned)
      execution = std::make_shared<Execution>(env_.registry, env_.store, job, submission, *std::move(planned),
                                              agreed.network, order);
  } catch (const NoRoomYet&) {
    job->SetWaitingFor("memory in which to plan it");
    env_.planners.At(Clock::now() + kPlanRetryPause, [=, this] { MakePlan(plan, agreed, order); });
    return;
  } catch (const std::exception& exception) {
    failure = AsError(exception);
  }
  const JobLock lock(env_.mutex);
  JobEntry* entry = EntryAwaiting(plan, order.job_id());
  if (entry == nullptr) return;
  if (!execution && !failure) {
    entry->negotiation.AwaitIndex();
    entry->job->SetWaitingFor("the offer's index to be fetched");
    failure = entry->negotiation.peers_end();
  }
  try {
    if (execution) Queue(*entry, std::move(execution));
  } catch (const std::exception& exception) {
    failure = AsError(exception);
  }
  if (failure) env_.registry.Abort(*entry, *failure);
}

void Negotiator::FailPlan(std::uint64_t plan, const wire::JobOrder& order, const Error& reason) {
  const JobLock lock(env_.mutex);
  if (JobEntry* entry = EntryAwaiting(plan, order.job_id())) env_.registry.Abort(*entry, reason);
}

JobEntry* Negotiator::EntryAwaiting(std::uint64_t plan, const std::string& id) {
  JobEntry* entry = env_.registry.Unended(id);
  return entry != nullptr && entry->negotiation.Awaits(plan) ? entry : nullptr;
}

void Negotiator::Queue(JobEntry& entry, std::shared_ptr<Execution> execution) {
  CheckFits(env_.memory, execution->memory(), "the job");
  if (const std::optional<Error>& peers_end = entry.negotiation.peers_end()) throw Error(*peers_end);
  if (const std::string why = env_.pools.WhySuspended(execution->protocol().security()); !why.empty())
    throw Refused("{}", why);
  entry.record.protocol = execution->protocol().name();
  entry.record.security = SecurityName(execution->protocol().security());
  execution->NoteQueueReason(entry.queue_reason);
  entry.negotiation.Queue(std::move(execution));
  env_.registry.SetState(entry, JobState::kQueued);
  env_.session.Enqueue(entry.negotiation.execution());
}

void Negotiator::WaitAgain(JobEntry& entry) {
  entry.negotiation.WaitAgain();
  entry.queue_reason = QueueReason::kLane;
  entry.job->SetWaitingFor(kPeersHalf);
  env_.registry.SetState(entry, JobState::kWaiting);
}

}  // namespace duet
