// How long some work would take on the link, which is what the planner compares.
#pragma once

#include <cstdint>

#include "engine/runtime/cost.h"

namespace duet {

// The link between two peers as their configurations describe it. Zero stands for a figure that is not given.
struct Network {
  std::uint32_t round_trip_ms = 0;
  std::uint64_t bits_per_second = 0;  // In each direction.
  GeneratorPreferences generators;
  OtChecks checks = OtChecks::kOn;
};
// Both sides get the same network: the worse of the two descriptions' figures, and a default for one that neither
// gives.
Network AgreeOnNetwork(const Network& ours, const Network& theirs);

// With empty pools. The time is in microseconds, and in integers, so that every machine gets the same figure.
__uint128_t TimeOn(const Network& agreed, const Cost& cost);

}  // namespace duet
