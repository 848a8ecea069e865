// Which pool the leader refills next, and with how large a block. Not thread-safe.
#pragma once

#include <cstdint>
#include <optional>

#include "daemon/pools/targets.h"

namespace duet {

struct Refill {
  Demand AsDemand() const { return {kind, units * Describe(kind).unit_items, options}; }

  Kind kind;
  std::uint64_t units;
  GeneratorOptions options;
};

class RefillPlanner {
 public:
  // `lanes` is how many refills may run at once.
  std::optional<Refill> Next(const PoolTargets& targets, const PoolLevels& levels, std::size_t lanes);

  // `round_trip` is how long the order took to be answered.
  void Succeeded(const Refill& refill, Clock::duration round_trip, Clock::duration time);
  void Failed();
  // After a failure, Next gives nothing until then.
  Clock::time_point not_before() const { return not_before_; }

 private:
  ByKind<bool> filling_;  // The pool fell to its low mark, and has not reached the high one since.
  // This filling has started an extension of VOLEs. One over a field is too costly to start on a second lane.
  ByKind<bool> has_extended_;
  std::uint64_t block_traffic_ = 2 * kMiB;  // In the busier direction.
  Milliseconds pause_{0};
  Clock::time_point not_before_;
};

}  // namespace duet
