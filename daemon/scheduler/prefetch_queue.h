// The blocks of correlations that free lanes have started or finished for one running job. Thread-safe.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "daemon/system/descriptor.h"
#include "engine/base/mutex.h"
#include "engine/correlations/supply.h"

namespace duet {

// One block of one of a job's demands.
struct JobBlockRef {
  std::size_t demand;
  std::uint64_t block;
};

class PrefetchQueue {
 public:
  // The demands are what the pools lack.
  explicit PrefetchQueue(std::vector<Demand> demands);

  const std::vector<Demand>& demands() const { return demands_; }

  // For free lanes. The leader picks a block to start; the follower starts the one that it is told to, if the job may
  // need it soon. Each start is followed by Deliver or by Abandon, after which the job gets no more help.
  std::optional<JobBlockRef> StartNext();
  bool Start(JobBlockRef ref);
  void Deliver(JobBlockRef ref, Correlations block, const Traffic& traffic);
  void Abandon(JobBlockRef ref);

  // For the job. Returns false if a free lane is still making the next block after `most`.
  bool AwaitNext(std::size_t demand, Milliseconds most);
  // The number of the next block, and that block if a free lane has made it. One that comes later is dropped.
  std::pair<std::uint64_t, std::optional<Correlations>> TakeNext(std::size_t demand);
  std::uint64_t NextBlock(std::size_t demand) const;
  bool IsUsedUp() const;

  // What the delivered blocks cost to make.
  Traffic traffic() const;

 private:
  struct Row {
    std::uint64_t next = 0;
    std::map<std::uint64_t, std::optional<Correlations>> ahead;  // Empty while it is being made.
  };

  bool StartLocked(JobBlockRef ref, std::uint64_t lag) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::vector<Demand> demands_;
  mutable Mutex mutex_;
  std::condition_variable changed_;
  std::vector<Row> rows_ ABSL_GUARDED_BY(mutex_);
  Traffic traffic_ ABSL_GUARDED_BY(mutex_);
  bool abandoned_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace duet
