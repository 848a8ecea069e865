// How the pools reach the peer and the scheduler while the link is up. At other times both calls do nothing, and the
// next reconciliation makes up for it. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "daemon/link/session.h"
#include "engine/base/mutex.h"

namespace duet {

class PoolNotifier {
 public:
  // Null arguments detach it. Once this returns, the old `wake` is not running.
  void Attach(std::shared_ptr<Session> session, std::function<void()> wake) {
    const Lock waking(wake_mutex_);
    const Lock telling(session_mutex_);
    session_ = std::move(session);
    wake_ = std::move(wake);
  }

  // The caller may hold any lock.
  void Tell(const wire::Control& message) {
    const Lock lock(session_mutex_);
    if (session_) session_->Send(message);
  }

  // The caller must hold none of the pools' locks, since the scheduler looks at the pools under its own.
  void Wake() {
    const Lock lock(wake_mutex_);
    if (wake_) wake_();
  }

 private:
  Mutex session_mutex_;
  std::shared_ptr<Session> session_ ABSL_GUARDED_BY(session_mutex_);
  Mutex wake_mutex_;
  std::function<void()> wake_ ABSL_GUARDED_BY(wake_mutex_);
};

}  // namespace duet
