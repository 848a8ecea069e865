#include "daemon/pools/sentry.h"

#include "daemon/telemetry/log.h"

namespace duet {
namespace {

// A task that has gone on, or ended, has heard from the peer after the peer's own verdict.
constexpr std::chrono::seconds kWaitForTasks(2);
constexpr std::chrono::seconds kWaitForCheck(10);

Error UnfinishedCheck() {
  return Error(Code::kPeerFailed, "the keys were dropped, because a check under them was left unfinished");
}

}  // namespace

std::optional<Error> Sentry::loss() const {
  const std::lock_guard lock(mutex_);
  return loss_;
}

void Sentry::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, kWaitForCheck, [&] { return !checking_; });
  changed_.wait_for(lock, kWaitForTasks, [&] { return tasks_ == 0; });
}

void Sentry::Lose(std::unique_lock<std::mutex>& lock, const Error& cause) {
  const bool is_first = !loss_;
  if (is_first) loss_ = cause;
  changed_.notify_all();
  lock.unlock();
  if (is_first) on_loss_(cause);
}

void Sentry::ThrowIfLost() const {
  if (loss_) throw Error(*loss_);
}

TaskGuard::~TaskGuard() {
  if (!marked_) return;
  const std::lock_guard marking(sentry_.marking_mutex_);
  const std::lock_guard lock(sentry_.mutex_);
  if (--sentry_.tasks_ == 0 && !sentry_.loss_) sentry_.ledger_.PostSafe(sentry_.epoch_);
  sentry_.changed_.notify_all();
}

void TaskGuard::Mark() {
  if (marked_) return;
  const std::lock_guard marking(sentry_.marking_mutex_);
  if (sentry_.tasks_ == 0) sentry_.ledger_.MarkAtRisk(sentry_.epoch_);
  const std::lock_guard lock(sentry_.mutex_);
  ++sentry_.tasks_;
  marked_ = true;
}

// While a failure goes to the disk, no other task gets a verdict.
void TaskGuard::Judge(bool passed, std::string_view otherwise) {
  std::unique_lock marking(sentry_.marking_mutex_);
  RequireKeys();
  if (passed) return;
  const Cheating cause("the peer cheated: {}", otherwise);
  try {
    sentry_.ledger_.MarkAtRisk(sentry_.epoch_);
  } catch (const Error& error) {
    // The keys' file is still deleted before the peer is told, which needs no room on the disk.
    LogPeer(Severity::kError, sentry_.ledger_.peer(), "a failed check could not be recorded: {}", error.what());
  }
  std::unique_lock lock(sentry_.mutex_);
  marking.unlock();
  sentry_.Lose(lock, cause);
  throw Cheating(cause);
}

void TaskGuard::RequireKeys() {
  const std::lock_guard lock(sentry_.mutex_);
  sentry_.ThrowIfLost();
}

void TaskGuard::Unanswered() noexcept {
  std::unique_lock lock(sentry_.mutex_);
  sentry_.Lose(lock, UnfinishedCheck());
}

void TaskGuard::Enter() {
  Mark();
  std::unique_lock lock(sentry_.mutex_);
  sentry_.changed_.wait(lock, [&] { return !sentry_.checking_ || sentry_.closed_ || sentry_.loss_; });
  sentry_.ThrowIfLost();
  if (sentry_.closed_) throw Error(Code::kRestarted, "the daemon is stopping");
  sentry_.checking_ = true;
}

void TaskGuard::Opening() {
  const std::lock_guard lock(sentry_.mutex_);
  sentry_.ThrowIfLost();
  awaits_verdict_ = true;
}

void TaskGuard::Passed() {
  const std::lock_guard lock(sentry_.mutex_);
  sentry_.ThrowIfLost();
  awaits_verdict_ = false;
}

// The keys are lost under the same lock that lets the next check begin.
void TaskGuard::Leave() noexcept {
  std::unique_lock lock(sentry_.mutex_);
  sentry_.checking_ = false;
  sentry_.changed_.notify_all();
  if (awaits_verdict_) sentry_.Lose(lock, UnfinishedCheck());
}

}  // namespace duet
