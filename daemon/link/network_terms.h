// How a job's terms carry what the sender's configuration says of the link and of the making of correlations.
#pragma once

#include "daemon/link/handshake.h"
#include "engine/planner/choice.h"

namespace duet {

constexpr OtChecks OtChecksOnWire(bool allows_unchecked) { return allows_unchecked ? OtChecks::kOff : OtChecks::kOn; }

inline void SetNetwork(const Network& network, wire::Terms& terms) {
  terms.set_round_trip_ms(network.round_trip_ms);
  terms.set_bits_per_second(network.bits_per_second);
  terms.set_generator_preferences(EncodeGeneratorPreferences(network.generators));
  terms.set_allows_unchecked_ot(network.checks == OtChecks::kOff);
}

// Throws PeerMisbehaved.
inline Network NetworkIn(const wire::Terms& terms) {
  return {.round_trip_ms = terms.round_trip_ms(),
          .bits_per_second = terms.bits_per_second(),
          .generators = DecodeGeneratorPreferences(terms.generator_preferences()),
          .checks = OtChecksOnWire(terms.allows_unchecked_ot())};
}

}  // namespace duet
