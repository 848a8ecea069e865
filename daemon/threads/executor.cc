#include "daemon/threads/executor.h"

#include <future>
#include <memory>

#include "daemon/telemetry/log.h"
#include "engine/base/scope_exit.h"

namespace duet {

Executor::Executor(std::size_t threads) {
  while (threads_.size() < threads) threads_.emplace_back([this] { Work(); });
}

void Executor::Stop() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

Executor::TimerId Executor::At(Clock::time_point time, Task task) {
  const Lock lock(mutex_);
  const TimerId timer(time, ++issued_);
  tasks_.emplace(timer, std::move(task));
  if (time < waking_at_ || time <= Clock::now()) changed_.notify_one();
  return timer;
}

void Executor::PostAndWait(const Task& task) {
  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> finished = done->get_future();
  Post([&task, done] {
    const ScopeExit finish([&] { done->set_value(); });
    task();
  });
  finished.wait();
}

void Executor::Cancel(const TimerId& timer) {
  const Lock lock(mutex_);
  tasks_.erase(timer);
}

void Executor::Work() {
  Lock lock(mutex_);
  while (!stopping_) {
    waking_at_ = tasks_.empty() ? kNever : tasks_.begin()->first.first;
    if (waking_at_ > Clock::now()) {
      changed_.wait_until(lock, Clock::time_point(waking_at_));
      continue;
    }
    Task task = std::move(tasks_.extract(tasks_.begin()).mapped());
    lock.Release();
    try {
      std::exchange(task, nullptr)();
    } catch (const std::exception& exception) {
      Log(Severity::kError, "{}", exception.what());
    }
    lock.Retake();
  }
}

}  // namespace duet
