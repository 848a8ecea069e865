#include "daemon/pools/epoch_check_monitor.h"

#include <utility>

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

std::optional<Error> EpochCheckMonitor::loss() const {
  const Lock lock(mutex_);
  return loss_;
}

void EpochCheckMonitor::Close() {
  Lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, kWaitForCheck, [&] {
    mutex_.AssumeHeld();
    return checks_ == 0;
  });
  changed_.wait_for(lock, kWaitForTasks, [&] {
    mutex_.AssumeHeld();
    return tasks_ == 0;
  });
}

void EpochCheckMonitor::Lose(Lock& lock, const Error& cause) {
  const bool is_first = !loss_;
  if (is_first) loss_ = cause;
  changed_.notify_all();
  lock.unlock();
  if (is_first) on_loss_(cause);
}

void EpochCheckMonitor::ThrowIfLost() const {
  if (loss_) throw Error(*loss_);
}

TaskGuard::~TaskGuard() {
  if (!marked_) return;
  const Lock marking(monitor_.marking_mutex_);
  const Lock lock(monitor_.mutex_);
  if (--monitor_.tasks_ == 0 && !monitor_.loss_) monitor_.ledger_.PostSafe(monitor_.epoch_);
  monitor_.changed_.notify_all();
}

void TaskGuard::Mark() {
  if (marked_) return;
  const Lock marking(monitor_.marking_mutex_);
  Lock lock(monitor_.mutex_);
  if (monitor_.tasks_ == 0) {
    lock.Release();
    monitor_.ledger_.MarkAtRisk(monitor_.epoch_);
    lock.Retake();
  }
  ++monitor_.tasks_;
  marked_ = true;
}

// While a failure goes to the disk, no other task gets a verdict.
void TaskGuard::Judge(bool passed, std::string_view otherwise) {
  Lock marking(monitor_.marking_mutex_);
  RequireKeys();
  if (passed) return;
  const Cheating cause("the peer cheated: {}", otherwise);
  try {
    monitor_.ledger_.MarkAtRisk(monitor_.epoch_);
  } catch (const Error& error) {
    // The keys' file is still deleted before the peer is told, which needs no room on the disk.
    LogPeer(Severity::kError, monitor_.ledger_.peer(), "a failed check could not be recorded: {}", error.what());
  }
  Lock lock(monitor_.mutex_);
  marking.Release();
  monitor_.Lose(lock, cause);
  throw Cheating(cause);
}

void TaskGuard::RequireKeys() {
  const Lock lock(monitor_.mutex_);
  monitor_.ThrowIfLost();
}

void TaskGuard::Unanswered() noexcept {
  Lock lock(monitor_.mutex_);
  monitor_.Lose(lock, UnfinishedCheck());
}

// The suspension is stored before the keys are deleted, with their mark.
void TaskGuard::BrokenOff() noexcept {
  monitor_.unfinished_.SuspendCovert();
  Unanswered();
}

void TaskGuard::Enter(Turn turn) {
  Mark();
  Lock lock(monitor_.mutex_);
  monitor_.changed_.wait(lock, [&] {
    monitor_.mutex_.AssumeHeld();
    return turn != Turn::kAlone || !monitor_.has_lone_check_ || monitor_.closed_ || monitor_.loss_;
  });
  monitor_.ThrowIfLost();
  if (monitor_.closed_) throw Error(Code::kRestarted, "the daemon is stopping");
  turn_ = turn;
  ++monitor_.checks_;
  if (turn == Turn::kAlone) monitor_.has_lone_check_ = true;
}

void TaskGuard::Opening() {
  const Lock lock(monitor_.mutex_);
  monitor_.ThrowIfLost();
  opening_ = monitor_.openings_++;
  if (turn_ == Turn::kBesideOthers) monitor_.unanswered_.insert(*opening_);
}

// A cheater could otherwise see the coins of every lane, and answer only where it has been lucky.
void TaskGuard::Passed() {
  Lock lock(monitor_.mutex_);
  monitor_.ThrowIfLost();
  const std::uint64_t number = std::exchange(opening_, std::nullopt).value();
  if (monitor_.unanswered_.erase(number) == 0) return;
  monitor_.changed_.notify_all();
  monitor_.changed_.wait(lock, [&] {
    monitor_.mutex_.AssumeHeld();
    return monitor_.unanswered_.empty() || *monitor_.unanswered_.begin() > number || monitor_.loss_;
  });
  monitor_.ThrowIfLost();
}

// The keys are lost under the same lock that lets the next check begin.
void TaskGuard::Leave() noexcept {
  Lock lock(monitor_.mutex_);
  --monitor_.checks_;
  if (turn_ == Turn::kAlone) monitor_.has_lone_check_ = false;
  monitor_.changed_.notify_all();
  if (opening_) monitor_.Lose(lock, UnfinishedCheck());
}

}  // namespace duet
