// Which jobs may wait for one peer: the configuration's rules, and the room that clients' waiting jobs take.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "daemon/jobs/job_mutex.h"
#include "daemon/jobs/terms.h"

namespace duet {

struct JobPolicy {
  Security min_security;
  Network network;
  std::uint64_t waiting_jobs;
  std::uint64_t waiting_inputs;
  std::uint64_t offer_inputs;
  std::optional<std::set<std::string>> programs;
  std::set<std::string> submitters;  // The clients that may submit to the peer.
  std::uint64_t indexes = 0;
  std::uint64_t free_disk = 0;

  bool Approves(const std::string& digest) const { return !programs || programs->contains(digest); }
};

class Admission {
 public:
  Admission(std::string peer, JobPolicy policy) : peer_(std::move(peer)), policy_(std::move(policy)) {}

  const JobPolicy& policy() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return policy_; }
  void set_policy(JobPolicy policy) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { policy_ = std::move(policy); }
  // Why no more jobs are taken; nothing while they are.
  const std::optional<Error>& closed() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return closed_; }
  void Close(const Error& reason) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { closed_ = reason; }

  // Why the policy refuses such a job, if it does. Without a `security`, any level passes.
  std::optional<Error> RefusalOf(const std::string& client, const std::string& program,
                                 std::optional<Security> security) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);

  // Takes room for a client's job until it starts or ends. Throws if the job is refused or there is no room.
  void Reserve(const Submission& submission) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  void Release(const Submission& submission) ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex);
  std::uint64_t reserved_jobs() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(kJobMutex) { return load_.jobs; }

 private:
  struct Load {
    std::uint64_t jobs = 0;
    std::uint64_t input_bytes = 0;
  };

  const std::string peer_;
  JobPolicy policy_ ABSL_GUARDED_BY(kJobMutex);
  std::optional<Error> closed_ ABSL_GUARDED_BY(kJobMutex);
  Load load_ ABSL_GUARDED_BY(kJobMutex);
  std::map<std::string, Load> client_loads_ ABSL_GUARDED_BY(kJobMutex);
};

}  // namespace duet
