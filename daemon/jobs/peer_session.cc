#include "daemon/jobs/peer_session.h"

#include <fmt/format.h>

#include "daemon/jobs/terms.h"
#include "daemon/scheduler/start.h"

namespace duet {
namespace {

// The backlog has room to announce every job that may wait.
constexpr std::size_t kMaxBacklogBytes = kMaxWaitingJobs * kMaxJobMessageBytes;

}  // namespace

void PeerSession::Send(const wire::Control& message) {
  if (session_) session_->Send(message);
}

void PeerSession::OnUp(std::shared_ptr<Session> session) {
  executor_.Post([this, session = std::move(session)] {
    const JobLock lock(mutex_);
    try {
      Scheduler::Environment environment = scheduling_;
      environment.session = session;
      scheduler_ = StartScheduler(std::move(environment));
    } catch (const std::exception& exception) {
      session->Close(fmt::format("the lanes could not be started: {}", exception.what()));
      return;
    }
    session_ = session;
    observer_.OnSessionBegan();
  });
}

void PeerSession::OnMessage(const wire::Control& message) {
  const std::size_t bytes = message.ByteSizeLong() + kKiB;  // The rest is for the parsed objects and the task.
  if (bytes > kMaxJobMessageBytes && !message.has_index_piece())
    throw PeerMisbehaved("the peer sent an oversized message about a job");
  if (backlog_bytes_ + bytes > kMaxBacklogBytes)
    throw PeerMisbehaved("the peer sends messages faster than they can be handled");
  backlog_bytes_ += bytes;
  executor_.Post([this, message, bytes] {
    backlog_bytes_ -= bytes;
    scheduling_.pools.Hear(message);
    const JobLock lock(mutex_);
    if (!session_) return;
    try {
      observer_.OnSessionMessage(message);
    } catch (const std::exception& exception) {
      session_->Close(fmt::format("a message about a job could not be handled: {}", exception.what()));
    }
  });
}

void PeerSession::OnPause() {
  executor_.Post([this] {
    const JobLock lock(mutex_);
    observer_.OnSessionPaused();
  });
}

void PeerSession::OnDown(const std::string& reason) {
  std::unique_ptr<Scheduler> scheduler;  // Destroyed without the mutex, which its threads need in order to end.
  executor_.PostAndWait([&] {
    const JobLock lock(mutex_);
    scheduler = std::move(scheduler_);
    session_.reset();
    observer_.OnSessionEnded(reason);
    mutex_.NotifyAll();
  });
}

}  // namespace duet
