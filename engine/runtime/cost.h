// What a job, or one of its operators, takes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/correlations/supply.h"

namespace duet {

// The most shards that a job gains from running at once.
struct ShardsWanted {
  std::size_t for_round_trips = 1;  // Which overlap, even on one core.
  std::size_t for_cores = 1;        // If each has a core.
};

// For one party, and known before anything is sent. Gates and bytes are exact, but for Ferret's; bytes are before TLS.
struct Cost {
  std::uint64_t and_gates = 0;
  std::uint64_t work = 0;  // What progress is counted in: AND gates, and other steps as the gates that take as long.
  // With every correlation from a pool.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint64_t flights = 0;  // Messages that must each arrive before the next leaves.
  std::uint64_t memory = 0;   // At most; without the inputs and the supply's blocks.
  ShardsWanted shards;
  std::vector<Demand> demands;
  KeyDomain domain = KeyDomain::kSemiHonest;  // Of the keys that the job runs under.

  // Adds to the demand for that kind.
  void Use(Kind kind, std::uint64_t items);

  // The bytes sent and received with every correlation made on the spot.
  std::array<std::uint64_t, 2> UnpooledTraffic() const;
  // The flights with every correlation made on the spot.
  std::uint64_t UnpooledFlights() const;

  // Both directions together.
  std::uint64_t pooled_bytes() const { return sent + received; }
  std::uint64_t unpooled_bytes() const { return UnpooledTraffic()[0] + UnpooledTraffic()[1]; }
};

}  // namespace duet
