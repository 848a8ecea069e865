// Either daemon may ask the other how a job that started stands there. Announcing the id again would tell it the same.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "daemon/jobs/job_registry.h"
#include "daemon/jobs/peer_session.h"

namespace duet {

class Inquiries {
 public:
  Inquiries(std::string peer, JobMutex& mutex, JobRegistry& registry, PeerSession& session)
      : peer_(std::move(peer)), mutex_(mutex), registry_(registry), session_(session) {}

  // Returns nothing if the job has not started at the peer. Throws LinkLost if the peer does not answer soon.
  std::optional<JobState> AskAbout(const std::string& id) ABSL_LOCKS_EXCLUDED(kJobMutex);

  void Hear(const wire::Inquiry& inquiry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Hear(const wire::InquiryAnswer& answer) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

 private:
  const std::string peer_;
  JobMutex& mutex_;
  JobRegistry& registry_;
  PeerSession& session_;

  // Our open inquiries by number, each with its answer once that has come.
  std::map<std::uint64_t, std::optional<std::string>> open_ ABSL_GUARDED_BY(kJobMutex);
  std::uint64_t made_ ABSL_GUARDED_BY(kJobMutex) = 0;
};

}  // namespace duet
