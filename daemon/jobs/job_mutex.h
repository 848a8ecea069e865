// The one mutex that all the parts of a PeerJobs share. A message, a timer or a lane often changes several parts, and
// no other thread may see such a change half made.
//
// It is taken before the mutexes of the store, the offers, the pools, the scheduler, the session, an Executor, a Job
// and an Execution. It is never held while a job is planned or its tables are checked, while a write is awaited or
// while a thread is joined.
#pragma once

#include <condition_variable>
#include <mutex>

#include "daemon/system/descriptor.h"
#include "engine/base/mutex.h"

namespace duet {

// The name of a JobMutex in annotations. Each part reaches the mutex through a reference of its own, and the analysis
// would take those for different mutexes. One name serves every peer, because no thread holds the mutexes of two.
struct ABSL_LOCKABLE JobMutexName{};
inline constexpr JobMutexName kJobMutex;

class JobMutex {
 public:
  // Makes every thread that waits in a JobLock test its condition again.
  void NotifyAll() { changed_.notify_all(); }

 private:
  friend class JobLock;

  std::mutex mutex_;
  std::condition_variable changed_;
};

class ABSL_SCOPED_LOCKABLE JobLock {
 public:
  explicit JobLock(JobMutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(kJobMutex)
      : lock_(mutex.mutex_), changed_(mutex.changed_) {}
  ~JobLock() ABSL_UNLOCK_FUNCTION() = default;

  void Release() ABSL_UNLOCK_FUNCTION() { lock_.unlock(); }
  void Retake() ABSL_EXCLUSIVE_LOCK_FUNCTION() { lock_.lock(); }

  // Both waits release the mutex meanwhile, and hold it while they call `done`.
  void Wait(const auto& done) { changed_.wait(lock_, done); }
  void WaitUntil(Clock::time_point deadline, const auto& done) { changed_.wait_until(lock_, deadline, done); }

 private:
  std::unique_lock<std::mutex> lock_;
  std::condition_variable& changed_;
};

}  // namespace duet
