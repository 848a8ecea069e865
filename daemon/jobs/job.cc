#include "daemon/jobs/job.h"

#include <utility>

#include "daemon/store/job_store.h"

namespace duet {

JobView Job::view() const {
  const Lock lock(mutex_);
  return ViewLocked();
}

JobView Job::AwaitEnd(Milliseconds most) const {
  Lock lock(mutex_);
  ended_.wait_for(lock, most, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return HasEnded(record_.state); });
  return ViewLocked();
}

JobView Job::AwaitChange(JobState from, Milliseconds most) const {
  Lock lock(mutex_);
  changed_.wait_for(lock, most, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return record_.state != from; });
  return ViewLocked();
}

void Job::Publish(const JobRecord& record, std::shared_ptr<const JobResult> result) {
  {
    const Lock lock(mutex_);
    record_ = record;
    result_ = std::move(result);
  }
  changed_.notify_all();
  if (HasEnded(record.state)) ended_.notify_all();
}

JobView Job::ViewLocked() const {
  const bool is_complete = record_.state == JobState::kSucceeded || IsMarked(record_);
  return {.record = record_,
          .progress = is_complete ? 1 : progress_.load(std::memory_order_relaxed),
          .waiting_for = record_.state < JobState::kRunning ? waiting_for_.load() : "",
          .result = result_};
}

}  // namespace duet
