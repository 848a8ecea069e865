// Orders the checks that tasks run under one epoch's keys, and gives the keys up when one goes wrong. Thread-safe.
//
// From a task's first MAC check or challenge to its end, the ledger marks the epoch as at risk, and a mark that is
// found at start-up ends it. In any other check this side opens nothing, so the epoch is marked only if that fails.
// Keys are lost when a check fails, or when this side has opened its half and gets no verdict. Their mark then stays,
// and no task passes another check under them.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>

#include "daemon/pools/ledger.h"
#include "daemon/pools/unfinished_checks.h"
#include "engine/base/mutex.h"
#include "engine/ot/guard.h"

namespace duet {

class EpochCheckMonitor {
 public:
  // `on_loss` is called once, under no lock.
  EpochCheckMonitor(Ledger& ledger, UnfinishedChecks& unfinished, const TaskId& epoch,
                    std::function<void(const Error& cause)> on_loss)
      : ledger_(ledger), unfinished_(unfinished), epoch_(epoch), on_loss_(std::move(on_loss)) {}

  // Why the keys were lost, if they were.
  std::optional<Error> loss() const;
  // Lets no more checks be entered, and waits a while for those under way, so that a clean stop loses no
  // keys.
  void Close();

 private:
  friend class TaskGuard;

  // Releases `lock`, which holds the mutex, so the caller may touch nothing that it guards afterwards.
  void Lose(Lock& lock, const Error& cause) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ThrowIfLost() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Ledger& ledger_;
  UnfinishedChecks& unfinished_;
  const TaskId epoch_;
  const std::function<void(const Error&)> on_loss_;

  // Held while waiting for the disk, and whenever `tasks_` changes.
  Mutex marking_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  mutable Mutex mutex_;
  std::condition_variable changed_;
  std::size_t tasks_ ABSL_GUARDED_BY(mutex_) = 0;   // How many tasks the at-risk mark covers.
  std::size_t checks_ ABSL_GUARDED_BY(mutex_) = 0;  // That have been entered and not left.
  bool has_lone_check_ ABSL_GUARDED_BY(mutex_) = false;
  std::uint64_t openings_ ABSL_GUARDED_BY(mutex_) = 0;
  std::set<std::uint64_t> unanswered_ ABSL_GUARDED_BY(mutex_);  // Openings beside others, by their numbers.
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<Error> loss_ ABSL_GUARDED_BY(mutex_);
};

// One task's part in the checks under an epoch's keys. One thread uses it at a time.
class TaskGuard final : public Guard {
 public:
  explicit TaskGuard(EpochCheckMonitor& monitor) : monitor_(monitor) {}
  TaskGuard(const TaskGuard&) = delete;
  TaskGuard& operator=(const TaskGuard&) = delete;
  ~TaskGuard() override;

  void Judge(bool passed, std::string_view otherwise) override;
  void RequireKeys() override;
  void Challenging() override { Mark(); }
  void Unanswered() noexcept override;
  void BrokenOff() noexcept override;
  void Enter(Turn turn) override;
  void Opening() override;
  void Passed() override;
  void Leave() noexcept override;

 private:
  void Mark();

  EpochCheckMonitor& monitor_;
  bool marked_ = false;
  Turn turn_ = Turn::kAlone;
  std::optional<std::uint64_t> opening_;  // Its number, while it awaits a verdict.
};

}  // namespace duet
