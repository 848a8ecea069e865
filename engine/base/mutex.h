// A mutex that Clang's thread-safety analysis can follow, which the lint runs. Mark what it guards with
// ABSL_GUARDED_BY, and a function that needs it held with ABSL_EXCLUSIVE_LOCKS_REQUIRED.
#pragma once

#include <absl/base/thread_annotations.h>

#include <mutex>

namespace duet {

class ABSL_LOCKABLE Mutex {
 public:
  // Tells the analysis that the caller holds it, in a lambda that runs under a lock taken outside it.
  void AssumeHeld() const ABSL_ASSERT_EXCLUSIVE_LOCK() {}

 private:
  friend class Lock;

  std::mutex mutex_;
};

// A std::condition_variable can wait on it.
class ABSL_SCOPED_LOCKABLE Lock : public std::unique_lock<std::mutex> {
 public:
  explicit Lock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : unique_lock(mutex.mutex_) {}
  ~Lock() ABSL_UNLOCK_FUNCTION() = default;

  void Release() ABSL_UNLOCK_FUNCTION() { unlock(); }
  void Retake() ABSL_EXCLUSIVE_LOCK_FUNCTION() { lock(); }
};

}  // namespace duet
