// How a job's terms carry what the sender's configuration says of the link and of the making of correlations.
#pragma once

#include "daemon/link/handshake.h"
#include "engine/planner/choice.h"

namespace duet {

constexpr OtChecks OtChecksOnWire(bool allows_unchecked) { return allows_unchecked ? OtChecks::kOff : OtChecks::kOn; }

// As the link's messages have it. Reading throws PeerMisbehaved.
inline std::uint32_t WireStrategy(std::optional<TripleStrategy> strategy) {
  return strategy ? static_cast<std::uint32_t>(*strategy) + 1 : 0;
}

inline std::optional<TripleStrategy> StrategyOnWire(std::uint32_t number) {
  if (number > kTripleStrategies) throw PeerMisbehaved("the peer named an unknown strategy for triples");
  return number == 0 ? std::nullopt : std::optional(static_cast<TripleStrategy>(number - 1));
}

inline std::string EncodeGeneratorOptions(const GeneratorOptions& options) {
  return {static_cast<char>(WireStrategy(options.strategy)), static_cast<char>(options.tau),
          static_cast<char>(options.ot)};
}

inline void SetNetwork(const Network& network, wire::Terms& terms) {
  terms.set_round_trip_ms(network.round_trip_ms);
  terms.set_bits_per_second(network.bits_per_second);
  terms.set_triple_strategy(WireStrategy(network.strategy));
  terms.set_mascot_tau(network.tau);
  terms.set_allows_unchecked_ot(network.checks == OtChecks::kOff);
  terms.set_ot(static_cast<std::uint32_t>(network.ot));
}

// Throws PeerMisbehaved.
inline Network NetworkIn(const wire::Terms& terms) {
  return {terms.round_trip_ms(), terms.bits_per_second(),    StrategyOnWire(terms.triple_strategy()),
          terms.mascot_tau(),    OtSourceOnWire(terms.ot()), OtChecksOnWire(terms.allows_unchecked_ot())};
}

}  // namespace duet
