// How the pools reach the peer and the scheduler while the link is up. At other times both calls do nothing, and the
// next reconciliation makes up for it. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "daemon/link/session.h"

namespace duet {

class PoolNotifier {
 public:
  // Null arguments detach it. Once this returns, the old `wake` is not running.
  void Attach(std::shared_ptr<Session> session, std::function<void()> wake) {
    const std::lock_guard waking(wake_mutex_);
    const std::lock_guard telling(session_mutex_);
    session_ = std::move(session);
    wake_ = std::move(wake);
  }

  // Under any lock.
  void Tell(const wire::Control& message) {
    const std::lock_guard lock(session_mutex_);
    if (session_) session_->Send(message);
  }

  // Under none of the pools' locks, since the scheduler looks at the pools under its own.
  void Wake() {
    const std::lock_guard lock(wake_mutex_);
    if (wake_) wake_();
  }

 private:
  std::mutex session_mutex_;
  std::shared_ptr<Session> session_;
  std::mutex wake_mutex_;
  std::function<void()> wake_;
};

}  // namespace duet
