#include "daemon/jobs/job_timers.h"

#include <fmt/format.h>

#include "engine/base/text.h"

namespace duet {
namespace {

// Long enough for a link that was cut, or a daemon that was just started, to connect.
constexpr Milliseconds kWaitForLink(3000);

}  // namespace

void JobTimers::Set(const JobEntry& entry) {
  SetOne(entry, Limit::kTimeout, entry.submission->timeout);
  if (entry.submission->deadline) SetOne(entry, Limit::kDeadline, *entry.submission->deadline);
  if (entry.submission->needs_offer && !env_.session.is_connected()) SetOne(entry, Limit::kLinkDown, kWaitForLink);
}

void JobTimers::OnLinkDown() {
  for (const auto& [id, entry] : env_.registry.entries()) {
    if (entry.awaits_start() && entry.submission->needs_offer) SetOne(entry, Limit::kLinkDown, kWaitForLink);
  }
}

void JobTimers::Cancel(const JobEntry& entry) {
  for (const Executor::TimerId& timer : by_job_[entry.id()]) env_.executor.Cancel(timer);
  by_job_.erase(entry.id());
}

void JobTimers::SetOne(const JobEntry& entry, Limit limit, Milliseconds delay) {
  by_job_[entry.id()].push_back(
      env_.executor.At(Clock::now() + delay, [this, id = entry.id(), nonce = entry.nonce, limit] {
        const JobLock lock(env_.mutex);
        // While this task waited for the mutex, the job may have ended and another may have taken its id.
        JobEntry* current = env_.registry.Unended(id);
        if (current != nullptr && current->nonce == nonce) Expire(*current, limit);
      }));
}

void JobTimers::Expire(JobEntry& entry, Limit limit) {
  if (limit == Limit::kDeadline) {
    const Error reason(Code::kDeadlineExceeded, "the job did not end within its deadline of {}",
                       FormatDuration(entry.submission->deadline.value()));
    env_.registry.Abort(entry, reason, EndedBy::kPeerOrLink);  // A peer can make any deadline pass, by sending slowly.
  } else if (limit == Limit::kLinkDown) {
    if (entry.awaits_start() && !env_.session.is_connected())
      env_.registry.Abort(entry, LinkLost("the link to {} is down; `duet status` says why", entry.record.key.peer));
  } else if (entry.awaits_start()) {
    env_.registry.Abort(entry, WhyItDidNotStart(entry));
  }
}

Error JobTimers::WhyItDidNotStart(const JobEntry& entry) const {
  const std::string& peer = entry.record.key.peer;
  const std::string waited = FormatDuration(entry.submission->timeout);
  if (entry.negotiation.awaits_index())
    return {Code::kQueueTimeout, "the offer's index was not fetched within {}; `duet offers` shows how far it is",
            waited};
  if (!env_.session.is_connected())
    return {Code::kPeerTimeout, "the link to {} is down after {} of waiting; `duet status` says why", peer, waited};
  if (entry.negotiation.stage() != Negotiation::Stage::kWaiting) {
    return {Code::kQueueTimeout, "both sides submitted the job, and after {} it still waited for {}", waited,
            entry.job->view().waiting_for};
  }
  const std::vector<std::string> others = env_.announcements.AwaitedIds();
  return {Code::kPeerTimeout,
          "{} did not submit job {} within {}{}",
          peer,
          entry.id(),
          waited,
          others.empty() ? ", and has no offer free for this program's digest and the other party"
                         : fmt::format("; it is waiting for us to submit {}", fmt::join(others, ", "))};
}

}  // namespace duet
