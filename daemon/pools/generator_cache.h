// The Ferrets that one epoch keeps between tasks, in memory alone. Thread-safe.
//
// Each is kept under the id of the task that last used it, and only if this side's part of that went well. The leader
// names one in an order, and the task continues it if the follower has it too. Taking it removes it, so none is ever
// continued twice, and either side may drop any at any time.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "daemon/system/descriptor.h"
#include "engine/ot/ferret.h"

namespace duet {

inline constexpr std::size_t kMostKeptFerrets = 8;
inline constexpr std::chrono::minutes kFerretIdleTime(1);

class GeneratorCache {
 public:
  struct Kept {
    std::string id;  // Empty for a new one.
    std::shared_ptr<Ferret> ferret = std::make_shared<Ferret>();
    Clock::time_point since = Clock::now();
  };

  // These give a new one if there is none. The best is of that size, and was used last.
  Kept TakeBest(FerretSize size);
  Kept Take(std::string_view id);

  // One that is not ready is dropped.
  void Keep(Kept kept);
  void DropIdleSince(Clock::time_point time);
  std::size_t size() const;

 private:
  Kept Remove(const std::deque<Kept>::iterator& place);

  mutable std::mutex mutex_;
  std::deque<Kept> kept_;  // The oldest first.
};

}  // namespace duet
