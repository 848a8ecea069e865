// The link to one peer as its jobs see it: the current session, and the scheduler that runs on that session's lanes.
// The link's events move from the control thread, which must not wait, to an executor, where they keep their order.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "daemon/jobs/job_mutex.h"
#include "daemon/link/link.h"
#include "daemon/scheduler/scheduler.h"
#include "daemon/threads/executor.h"

namespace duet {

class PeerSession final : public LinkHandler {
 public:
  class Observer {
   public:
    virtual ~Observer() = default;

    virtual void OnSessionBegan() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) = 0;
    // Throws to end the session.
    virtual void OnSessionMessage(const wire::Control& message) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) = 0;
    virtual void OnSessionPaused() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) = 0;
    // Must stop every running job, since the session's lanes are joined next.
    virtual void OnSessionEnded(const std::string& reason) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) = 0;
  };

  // `scheduling` lacks only the session. `executor` has one thread.
  PeerSession(JobMutex& mutex, Executor& executor, Scheduler::Environment scheduling, Observer& observer)
      : mutex_(mutex), executor_(executor), scheduling_(std::move(scheduling)), observer_(observer) {}

  // Null while there is none. One that is paused keeps its messages for the peer.
  const std::shared_ptr<Session>& current() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return session_; }
  bool is_connected() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return session_ && !session_->pause(); }
  // Whether jobs can run now.
  bool ready() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return is_connected() && session_->ready(); }
  // Drops the message while there is no session.
  void Send(const wire::Control& message) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Offers a job to the lanes. The link must be up.
  void Enqueue(std::weak_ptr<Work> work) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) {
    scheduler_->Enqueue(std::move(work));
  }

  void OnUp(std::shared_ptr<Session> session) override ABSL_LOCKS_EXCLUDED(kJobMutex);
  void OnMessage(const wire::Control& message) override ABSL_LOCKS_EXCLUDED(kJobMutex);
  void OnPause() override ABSL_LOCKS_EXCLUDED(kJobMutex);
  void OnDown(const std::string& reason) override ABSL_LOCKS_EXCLUDED(kJobMutex);

 private:
  JobMutex& mutex_;
  Executor& executor_;
  const Scheduler::Environment scheduling_;
  Observer& observer_;
  std::atomic<std::size_t> backlog_bytes_ = 0;  // The size of the messages that wait for the executor.

  std::shared_ptr<Session> session_ ABSL_GUARDED_BY(kJobMutex);
  std::unique_ptr<Scheduler> scheduler_ ABSL_GUARDED_BY(kJobMutex);  // Null exactly when `session_` is.
};

}  // namespace duet
