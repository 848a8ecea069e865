// Authenticating values that one side holds (Keller, Orsini, Scholl 2016, Protocols 1 and 3). Malicious.
//
//   owner -> other   for each value x, and each bit of the other's key share: G(k0) - G(k1) + x
//   both             toss a weight for each value
//   owner -> other   the weighted sum of its values, among which is a random one that hides the rest
//   both             check that sum's MAC
//
// Without the check, an owner that used different x for different bits could choose between them later.
#pragma once

#include <array>

#include "engine/correlations/mac_checker.h"

namespace duet {

struct InputMacs {
  SecretElements own;    // This side's shares of the MACs of its own values.
  SecretElements peers;  // This side's shares of the MACs of the peer's values.
};

// Authenticates both sides' values at once. Either side may have no values.
InputMacs Authenticate(MacChecker& checker, StreamIds& streams, Elements values, std::size_t peers_count);

// The bytes that a side with this many values sends.
std::uint64_t AuthenticationTraffic(std::uint64_t count);

}  // namespace duet
