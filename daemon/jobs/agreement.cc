// Each side announces its unstarted jobs, and compares the terms as soon as it has both submissions of an id. So both
// find a mismatch for themselves, and neither relies on the other's word.
#include <fmt/format.h>

#include <utility>

#include "daemon/jobs/job_table.h"
#include "daemon/telemetry/log.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// An order can overtake the announcement that it follows, which is on another connection.
constexpr Milliseconds kWaitForAnnouncement(1000);
// Of messages that wait for the clerk: room to announce every job that may wait.
constexpr std::size_t kMaxBacklogBytes = kMaxWaitingJobs * kMaxJobMessageBytes;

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
      return Refused("the peer refused the job: it has more rows or outputs, or less security, than the peer allows");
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

std::optional<ReadyLink> JobTable::ready_link() const {
  const std::lock_guard lock(mutex_);
  if (!scheduler_ || !scheduler_->ready()) return std::nullopt;
  return ReadyLink{session_->lane_count(), session_->leads(), AwaitedIds()};
}

void JobTable::OnUp(std::shared_ptr<Session> session) {
  clerk_.Post([this, session = std::move(session)] {
    const std::lock_guard lock(mutex_);
    try {
      scheduler_ = Scheduler::Start(
          {peer_, session, pools_, memory_, metrics_, [this](const wire::JobOrder& order) { return FindWork(order); }});
    } catch (const std::exception& exception) {
      session->Close(fmt::format("the lanes could not be started: {}", exception.what()));
      return;
    }
    session_ = session;
    for (const auto& [id, entry] : entries_) {
      if (!entry.ended()) Announce(entry);
    }
  });
}

void JobTable::OnMessage(const wire::Control& message) {
  const std::size_t bytes = message.ByteSizeLong() + kKiB;  // With its objects and its errand.
  if (bytes > kMaxJobMessageBytes) throw PeerMisbehaved("the peer sent an oversized message about a job");
  if (backlog_bytes_ + bytes > kMaxBacklogBytes)
    throw PeerMisbehaved("the peer sends messages faster than they can be handled");
  backlog_bytes_ += bytes;
  clerk_.Post([this, message, bytes] {
    backlog_bytes_ -= bytes;
    pools_.Hear(message);
    const std::lock_guard lock(mutex_);
    if (!session_) return;
    try {
      if (message.has_announcement()) Hear(message.announcement());
      if (message.has_ending()) Hear(message.ending());
      if (message.has_spent()) Hear(message.spent());
      if (message.has_refusal()) Hear(message.refusal());
      if (message.has_inquiry()) Hear(message.inquiry());
      if (message.has_inquiry_answer()) Hear(message.inquiry_answer());
    } catch (const std::exception& exception) {
      session_->Close(fmt::format("a message about a job could not be handled: {}", exception.what()));
    }
  });
}

void JobTable::OnDown(const std::string& reason) {
  std::unique_ptr<Scheduler> scheduler;  // Destroyed without the mutex, which its threads need in order to end.
  clerk_.PostAndWait([&] {
    const std::lock_guard lock(mutex_);
    scheduler = std::move(scheduler_);
    session_.reset();
    announced_.clear();
    for (auto& [id, entry] : entries_) {
      // The peer announces its unstarted jobs again, and an offer then answers anew.
      if (entry.running() || (entry.is_answer() && !entry.ended())) {
        Abort(entry, LinkLost("the link to {} was lost: {}", peer_, reason), EndedBy::kPeerOrLink);
      } else if (entry.execution || entry.planning != 0) {
        WaitAgain(entry);
      }
    }
    changed_.notify_all();
  });
}

std::shared_ptr<Work> JobTable::FindWork(const wire::JobOrder& order) {
  std::unique_lock lock(mutex_);
  Entry* entry = nullptr;
  changed_.wait_for(lock, kWaitForAnnouncement, [&] {
    entry = Unended(order.job_id());
    return entry == nullptr || entry->execution || !session_;
  });
  if (entry == nullptr || !entry->execution || entry->running() || order.follower_submission() != entry->nonce ||
      order.leader_submission() != entry->peers_nonce) {
    return nullptr;
  }
  if (order.plan_hash() == entry->execution->order().plan_hash()) return entry->execution;
  Abort(*entry, BecauseThePeerEnded(std::string(CodeName(Code::kTermsMismatch))));
  return nullptr;
}

std::vector<std::string> JobTable::AwaitedIds() const {
  constexpr std::size_t kMostShown = 10;
  std::vector<std::string> ids;
  for (auto announced = announced_.begin(); announced != announced_.end() && ids.size() < kMostShown; ++announced) {
    if (!entries_.contains(announced->first) && announced->second.message.answers().empty())
      ids.push_back(announced->first);
  }
  return ids;
}

void JobTable::Announce(const Entry& entry) {
  if (!session_) return;
  wire::Control message;
  wire::Announcement& announcement = *message.mutable_announcement();
  announcement.set_job_id(entry.record.key.id);
  announcement.set_submission(entry.nonce);
  *announcement.mutable_terms() = entry.terms;
  announcement.set_answers(entry.answers);
  session_->Send(message);
}

void JobTable::AnnounceEnd(const Entry& entry, Code code) {
  if (!session_) return;
  wire::Control message;
  wire::Ending& ending = *message.mutable_ending();
  ending.set_job_id(entry.record.key.id);
  ending.set_submission(entry.nonce);
  ending.set_compared_with(entry.peers_nonce);
  ending.set_code(std::string(CodeName(code)));
  session_->Send(message);
}

void JobTable::TryToAgree(Entry& entry) {
  const auto announced = announced_.find(entry.record.key.id);
  if (announced == announced_.end() || entry.peers_end) return;
  const wire::Announcement& theirs = announced->second.message;
  if (!theirs.answers().empty() && theirs.answers() != entry.nonce) return;  // Its end is on the way.
  entry.peers_nonce = theirs.submission();
  try {
    StartPlanning(entry, Agree(*entry.submission, entry.terms, theirs.terms()));
  } catch (const std::exception& exception) {
    Abort(entry, AsError(exception));
  }
}

void JobTable::StartPlanning(Entry& entry, Agreed agreed) {
  wire::JobOrder order;
  order.set_job_id(entry.record.key.id);
  order.set_leader_submission(session_->leads() ? entry.nonce : entry.peers_nonce);
  order.set_follower_submission(session_->leads() ? entry.peers_nonce : entry.nonce);
  entry.planning = ++plans_begun_;
  entry.record.lengths = DescribeLengths(entry.submission->signature, agreed.shape);
  planners_.Post([this, order, agreed = std::move(agreed), number = entry.planning] {
    std::unique_lock lock(mutex_);
    const auto current = [&] {
      Entry* found = Unended(order.job_id());
      return found != nullptr && found->planning == number ? found : nullptr;
    };
    const Entry* before = current();
    if (before == nullptr) return;
    const std::shared_ptr<Job> job = before->job;
    const std::shared_ptr<const Submission> submission = before->submission;
    lock.unlock();
    try {
      ExecutionOwner& owner = *this;
      auto execution =
          std::make_shared<Execution>(owner, store_, job, submission, PlanJob(*submission, agreed, circuits_), order);
      lock.lock();
      if (Entry* planned = current()) FinishPlanning(*planned, std::move(execution));
    } catch (const std::exception& exception) {
      if (!lock) lock.lock();
      if (Entry* failed = current()) Abort(*failed, AsError(exception));
    }
  });
}

void JobTable::FinishPlanning(Entry& entry, std::shared_ptr<Execution> execution) {
  if (execution->memory() > memory_.limit()) {
    throw LimitPassed("the job needs {} of working memory, and limits.memory is {}", FormatSize(execution->memory()),
                      FormatSize(memory_.limit()));
  }
  if (entry.peers_end) throw Error(*entry.peers_end);
  pools_.keyring(execution->cost().domain).RequireKeysToCome();
  entry.planning = 0;
  entry.execution = std::move(execution);
  entry.record.protocol = entry.execution->protocol().name();
  entry.record.security = SecurityName(entry.execution->protocol().security());
  SetState(entry, JobState::kQueued);
  scheduler_->Enqueue(entry.execution);
}

void JobTable::WaitAgain(Entry& entry) {
  entry.execution.reset();
  entry.peers_nonce.clear();
  entry.planning = 0;
  entry.peers_end.reset();
  SetState(entry, JobState::kWaiting);
}

void JobTable::Hear(const wire::Announcement& announcement) {
  const std::string& id = announcement.job_id();
  CheckName("the peer's job id", id);
  if (announcement.submission().empty()) throw PeerMisbehaved("the peer announced job {} with no submission", id);
  if (const std::optional<JobState> spent = StartedState(id)) {
    wire::Control message;
    message.mutable_spent()->set_job_id(id);
    message.mutable_spent()->set_submission(announcement.submission());
    message.mutable_spent()->set_state(std::string(StateName(*spent)));
    session_->Send(message);
    audit_.PostRefusal({.peer = peer_, .job = id}, Error(Code::kIdInUse, "the peer asked for an id that has run"));
    return;
  }
  // Its own, and its offers' answers to ours.
  if (announced_.size() >= kMaxWaitingJobs + load_.jobs)
    throw PeerMisbehaved("the peer announced more than {} waiting jobs", kMaxWaitingJobs);
  if (!announced_.emplace(id, Announced{announcement, ++announcements_}).second)
    throw PeerMisbehaved("the peer announced job {} twice", id);
  if (Entry* entry = Unended(id)) {
    TryToAgree(*entry);
  } else if (!entries_.contains(id)) {
    Answer(announcement);
  }
}

void JobTable::Hear(const wire::Ending& ending) {
  const auto announced = announced_.find(ending.job_id());
  if (announced != announced_.end() && announced->second.message.submission() == ending.submission())
    announced_.erase(announced);
  Entry* entry = Unended(ending.job_id());
  if (entry == nullptr || entry->peers_nonce.empty() || entry->peers_nonce != ending.submission()) return;
  if (!entry->running() && !entry->is_answer() && ending.compared_with() != entry->nonce) {
    WaitAgain(*entry);  // As if ours had come a moment later.
  } else if (entry->planning != 0) {
    entry->peers_end = BecauseThePeerEnded(ending.code());
  } else {
    Abort(*entry, BecauseThePeerEnded(ending.code()), EndedBy::kPeerOrLink);
  }
}

void JobTable::Hear(const wire::Spent& spent) {
  Entry* entry = Unended(spent.job_id());
  if (entry == nullptr || entry->nonce != spent.submission()) return;
  if (entry->running()) return;
  const Error reason(Code::kIdInUse, "{} has already started a job with id {}, which is {} there; use a new id", peer_,
                     spent.job_id(), Printable(spent.state(), 16));
  End(*entry, {.error = reason, .peer_may_have_output = true});  // From that run, which this side has no record of.
}

}  // namespace duet
