#include "daemon/jobs/inquiries.h"

#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::chrono::seconds kWaitForAnswer(10);

}  // namespace

std::optional<JobState> Inquiries::AskAbout(const std::string& id) {
  JobLock lock(mutex_);
  const std::shared_ptr<Session> asked = session_.current();
  if (!session_.is_connected()) throw LinkLost("the link to {} is down; `duet status` says why", peer_);
  wire::Control message;
  message.mutable_inquiry()->set_job_id(id);
  message.mutable_inquiry()->set_number(++made_);
  message.mutable_inquiry()->set_has_started(registry_.StartedState(id).has_value());
  session_.Send(message);
  const auto inquiry = open_.emplace(made_, std::nullopt).first;
  lock.WaitUntil(Clock::now() + kWaitForAnswer, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) {
    return inquiry->second || session_.current() != asked;
  });
  const std::optional<std::string> answer = std::move(open_.extract(inquiry).mapped());
  if (!answer) throw LinkLost("{} did not say how job {} stands there", peer_, id);
  if (answer->empty()) return std::nullopt;
  if (const std::optional<JobState> state = ParseState(*answer); state >= JobState::kRunning) return state;
  throw PeerMisbehaved("the peer named an unknown state of job {}", id);
}

void Inquiries::Hear(const wire::Inquiry& inquiry) {
  CheckName("the peer's job id", inquiry.job_id());
  wire::Control message;
  wire::InquiryAnswer& answer = *message.mutable_inquiry_answer();
  answer.set_number(inquiry.number());
  std::optional<JobState> state = registry_.StartedState(inquiry.job_id());
  // A follower that needs no message can end a job before its leader has read that the order was accepted.
  const JobEntry* const entry = registry_.Unended(inquiry.job_id());
  if (inquiry.has_started() && entry != nullptr && entry->negotiation.stage() == Negotiation::Stage::kQueued)
    state = JobState::kRunning;
  if (state) answer.set_state(std::string(StateName(*state)));
  session_.Send(message);
}

void Inquiries::Hear(const wire::InquiryAnswer& answer) {
  if (const auto open = open_.find(answer.number()); open != open_.end()) open->second = answer.state();
  mutex_.NotifyAll();
}

}  // namespace duet
