#include "engine/planner/link_time.h"

#include <algorithm>

#include "engine/base/text.h"

namespace duet {
namespace {

// A tile is 128 OTs. With Ferret, a fast link leaves OTs bound by the cores.
constexpr std::uint64_t kMicrosecondsPerTile = 2;
constexpr Network kDefaultNetwork = {20, 100'000'000};

}  // namespace

Network AgreeOnNetwork(const Network& ours, const Network& theirs) {
  const std::uint32_t delay = std::max(ours.round_trip_ms, theirs.round_trip_ms);
  const std::uint64_t given = LowerLimit(ours.bits_per_second, theirs.bits_per_second);
  return {.round_trip_ms = delay > 0 ? delay : kDefaultNetwork.round_trip_ms,
          .bits_per_second = given > 0 ? given : kDefaultNetwork.bits_per_second,
          .generators = AgreeOnGenerators(ours.generators, theirs.generators, given),
          .checks = AgreeOnOtChecks(ours.checks, theirs.checks)};
}

__uint128_t TimeOn(const Network& agreed, const Cost& cost) {
  const __uint128_t busier_direction = std::ranges::max(cost.UnpooledTraffic());
  __uint128_t tiles = 0;
  for (const Demand& demand : cost.demands) tiles += demand.tiles();
  return busier_direction * 8'000'000 / agreed.bits_per_second + tiles * kMicrosecondsPerTile +
         __uint128_t{cost.UnpooledFlights()} * agreed.round_trip_ms * 500;
}

}  // namespace duet
