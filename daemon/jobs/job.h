// A job as its callers see it. Thread-safe.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <string_view>

#include "daemon/store/job_record.h"
#include "engine/base/mutex.h"

namespace duet {

struct JobView {
  JobRecord record;
  double progress = 0;
  std::string_view waiting_for;  // Empty once the job has started or ended.
  // Held only for those who were watching when the job succeeded; others read the store.
  std::shared_ptr<const JobResult> result;
};

class Job {
 public:
  explicit Job(JobRecord record) : record_(std::move(record)) {}

  JobView view() const;
  // Both waits give up after `most`, and return the job as it then stands.
  JobView AwaitEnd(Milliseconds most) const;
  JobView AwaitChange(JobState from, Milliseconds most) const;

  void Publish(const JobRecord& record, std::shared_ptr<const JobResult> result = nullptr);
  void SetProgress(double fraction) { progress_.store(fraction, std::memory_order_relaxed); }
  // `what` is a literal, which completes "the job waits for".
  void SetWaitingFor(const char* what) { waiting_for_ = what; }

 private:
  JobView ViewLocked() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable Mutex mutex_;
  mutable std::condition_variable changed_;
  mutable std::condition_variable ended_;
  JobRecord record_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const JobResult> result_ ABSL_GUARDED_BY(mutex_);
  std::atomic<double> progress_ = 0;
  std::atomic<const char*> waiting_for_ = "";
};

}  // namespace duet
