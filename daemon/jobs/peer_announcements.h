// The jobs that the peer has announced in this session and that have neither started nor ended.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/jobs/job_registry.h"

namespace duet {

using SharedAnnouncement = std::shared_ptr<const wire::Announcement>;

class PeerAnnouncements {
 public:
  explicit PeerAnnouncements(const JobRegistry& registry) : registry_(registry) {}

  // Throws PeerMisbehaved for an id that is already here, or for too many. Beside its own jobs, the peer may announce
  // its offers' answers to `own_waiting_jobs`.
  void Add(const wire::Announcement& announcement, std::uint64_t own_waiting_jobs)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Remove(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { by_id_.erase(id); }
  // Leaves another submission of the id in place.
  void RemoveSubmission(const std::string& id, const std::string& nonce) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Clear() ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { by_id_.clear(); }

  // Null if the peer has announced no such job.
  SharedAnnouncement Find(const std::string& id) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // The announcements of ids that this side has no job for, oldest first.
  std::vector<SharedAnnouncement> Unmatched() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  // A few of the ids that the peer's clients have submitted and ours have not.
  std::vector<std::string> AwaitedIds() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

 private:
  struct Announced {
    SharedAnnouncement message;
    std::uint64_t arrival;
  };

  const JobRegistry& registry_;
  std::map<std::string, Announced> by_id_ ABSL_GUARDED_BY(kJobMutex);
  std::uint64_t arrivals_ ABSL_GUARDED_BY(kJobMutex) = 0;
};

}  // namespace duet
