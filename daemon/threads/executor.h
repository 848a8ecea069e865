// Threads that begin tasks in order, now or at a set time. Thread-safe.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "daemon/system/descriptor.h"
#include "engine/base/mutex.h"

namespace duet {

class Executor {
 public:
  using Task = std::function<void()>;
  using TimerId = std::pair<Clock::time_point, std::uint64_t>;

  explicit Executor(std::size_t threads = 1);
  ~Executor() { Stop(); }

  // Waits for the tasks that have begun, and runs no others. For one thread at a time.
  void Stop();

  TimerId At(Clock::time_point time, Task task);
  void Post(Task task) { At(Clock::now(), std::move(task)); }
  void PostAndWait(const Task& task);
  // Does nothing if the task has begun.
  void Cancel(const TimerId& timer);

 private:
  void Work();

  Mutex mutex_;
  std::condition_variable changed_;
  std::map<TimerId, Task> tasks_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t issued_ ABSL_GUARDED_BY(mutex_) = 0;
  Clock::time_point waking_at_ ABSL_GUARDED_BY(mutex_) = kNever;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::thread> threads_;
};

}  // namespace duet
