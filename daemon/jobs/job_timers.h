// Fails a job that has not started within its timeout, or has not ended within its deadline.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "daemon/jobs/job_registry.h"
#include "daemon/jobs/peer_announcements.h"
#include "daemon/jobs/peer_session.h"
#include "daemon/threads/executor.h"

namespace duet {

class JobTimers {
 public:
  struct Environment {
    JobMutex& mutex;
    Executor& executor;
    JobRegistry& registry;
    const PeerAnnouncements& announcements;
    const PeerSession& session;
  };
  explicit JobTimers(const Environment& environment) : env_(environment) {}

  void Set(const JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Cancel(const JobEntry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // Gives the jobs that need an offer a moment for the link to return.
  void OnLinkDown() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

 private:
  enum class Limit : std::uint8_t { kTimeout, kDeadline, kLinkDown };

  void SetOne(const JobEntry& entry, Limit limit, Milliseconds delay) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Expire(JobEntry& entry, Limit limit) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  Error WhyItDidNotStart(const JobEntry& entry) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  const Environment env_;
  std::map<std::string, std::vector<Executor::TimerId>> by_job_ ABSL_GUARDED_BY(kJobMutex);
};

}  // namespace duet
