// The blocks of correlations that free lanes have started or finished for one running job. Thread-safe.
//
// The job has reserved the memory for a few. If there are lanes for more, each of those reserves its own.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "daemon/system/descriptor.h"
#include "engine/base/budget.h"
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
  PrefetchQueue(std::vector<Demand> demands, Budget& memory, std::size_t lanes);

  const std::vector<Demand>& demands() const { return demands_; }

  // For free lanes. The leader picks a block to start; the follower starts the one that it is told to, once its job has
  // come near enough. Each start is followed by Deliver, or by Abandon, after which the job gets no more help.
  enum class Reach : std::uint8_t { kOwnMemory, kSpareMemory };
  std::optional<JobBlockRef> StartNext(Reach reach);
  enum class Answer : std::uint8_t { kStarted, kNotNeeded, kLacksMemory };
  Answer Start(JobBlockRef ref);
  // In place of Abandon, if the follower lacked the memory. The job then gets only the help that it has reserved for.
  void Withdraw(JobBlockRef ref);
  void Deliver(JobBlockRef ref, Correlations block, const Traffic& traffic);
  void Abandon(JobBlockRef ref);

  // For the job. Returns false if a free lane is still making the next block after `most`.
  bool AwaitNext(std::size_t demand, Milliseconds most);
  // The number of the next block, and that block if a free lane has made it. One that comes later is dropped.
  std::pair<std::uint64_t, std::optional<Correlations>> TakeNext(std::size_t demand);
  std::uint64_t NextBlock(std::size_t demand) const;
  bool IsUsedUp() const;
  // The job has ended.
  void Close();

  // What the delivered blocks cost to make.
  Traffic traffic() const;

 private:
  struct Ahead {
    Reservation memory;
    std::optional<Correlations> block;  // Empty while it is being made.
  };
  struct Row {
    std::uint64_t next = 0;
    std::map<std::uint64_t, Ahead> ahead;
  };

  // The block after the last that may be started now.
  std::uint64_t EndOfReach(std::size_t demand, std::uint64_t lag) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Answer StartLocked(JobBlockRef ref, std::uint64_t lag) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::vector<Demand> demands_;
  Budget& memory_;
  mutable Mutex mutex_;
  std::condition_variable changed_;
  std::vector<Row> rows_ ABSL_GUARDED_BY(mutex_);
  std::size_t lanes_ ABSL_GUARDED_BY(mutex_);
  Traffic traffic_ ABSL_GUARDED_BY(mutex_);
  bool abandoned_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace duet
