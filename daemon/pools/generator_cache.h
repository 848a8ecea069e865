// The generators' states that one epoch keeps between tasks, in memory alone. Thread-safe.
//
// A state is kept under the id of the task that last used it, and only if this side's part of that task went well. The
// leader names a state in an order, and the task continues it if the follower has it too. Taking a state removes it, so
// none is ever continued twice, and either side may drop any state at any time.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "daemon/system/descriptor.h"
#include "engine/base/mutex.h"
#include "engine/correlations/supply.h"

namespace duet {

inline constexpr std::size_t kMostCachedGenerators = 8;
inline constexpr std::uint64_t kMostCachedGeneratorBytes = 160 * kMiB;
inline constexpr std::chrono::minutes kGeneratorIdleTime(1);
inline constexpr std::chrono::hours kCostlyGeneratorIdleTime(24);

class GeneratorCache {
 public:
  struct Entry {
    std::string id;  // Empty if the state is a new one.
    std::shared_ptr<GeneratorState> state = std::make_shared<GeneratorState>();
    Clock::time_point since = Clock::now();
  };

  explicit GeneratorCache(std::uint64_t most_bytes = kMostCachedGeneratorBytes) : most_bytes_(most_bytes) {}

  // The state that was used last, of those that suit the demands if any does. Gives a new state if the cache is empty,
  // or if the demands have no use for one.
  Entry TakeBestFor(std::span<const Demand> demands);
  // Gives a new state if none has that id.
  Entry Take(std::string_view id);

  // Drops a state that cannot continue, and the oldest states while the cache is past its limits.
  void Keep(Entry entry);
  // Drops the oldest states until it holds at most that many bytes, and returns how many it holds.
  std::uint64_t TrimTo(std::uint64_t most_bytes);
  void DropIdle(Clock::time_point now);
  std::size_t size() const;

 private:
  Entry Remove(const std::deque<Entry>::iterator& place) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::uint64_t Memory() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::uint64_t most_bytes_;
  mutable Mutex mutex_;
  std::deque<Entry> entries_ ABSL_GUARDED_BY(mutex_);  // The oldest first.
};

}  // namespace duet
