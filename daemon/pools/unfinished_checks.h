// The count of checks that were left unfinished with one peer. Each is a free try for a cheater, so after a few no more
// keys are made for covert and malicious jobs until an operator allows it. One covert job that is broken off
// suspends covert jobs in the same way. Both outlast restarts. Thread-safe.
#pragma once

#include <cstdint>
#include <string>

#include "daemon/store/store.h"
#include "daemon/telemetry/metrics.h"
#include "engine/base/mutex.h"
#include "engine/runtime/backend.h"

namespace duet {

class UnfinishedChecks {
 public:
  static constexpr std::int64_t kLimit = 5;
  // A lost link leaves a check unfinished too, so a count below the limit is forgotten after this long without one.
  static constexpr std::chrono::days kForgottenAfter{7};

  UnfinishedChecks(Store& store, std::string peer, PeerMetrics& metrics);

  bool has_reached_limit() const;
  // What to tell an operator once the count has reached the limit.
  std::string WhyNoKeys() const;
  // Why jobs at this level may not start; empty if they may.
  std::string WhySuspended(Security security) const;

  // These do not wait for the disk.
  void SuspendCovert();
  void Count(Timestamp now);
  void ForgetOld(Timestamp now);
  // Lifts both suspensions. That is stored before any later write.
  void Clear();

 private:
  void Record() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Show() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Store& store_;
  const std::string peer_;
  PeerMetrics& metrics_;

  mutable Mutex mutex_;
  std::int64_t count_ ABSL_GUARDED_BY(mutex_) = 0;
  Timestamp last_ ABSL_GUARDED_BY(mutex_);
  bool suspends_covert_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace duet
