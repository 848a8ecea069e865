// Authenticating values that one side holds (Keller, Orsini, Scholl 2016, Protocols 1 and 3). Malicious.
//
//   owner -> other   for each value x, and each bit of the other's key share: G(k0) - G(k1) + x
//   both             toss a weight for each value
//   owner -> other   the weighted sum of its values, among which is a random one that hides the rest
//   both             check that sum's MAC
//
// Without the check, an owner that used different x for different bits could choose between them later.
#pragma once

#include <cstdint>

#include "engine/correlations/mac_checker.h"

namespace duet {

// VOLEs on each side's values, under the other's share of the MAC key: mac = key + value * that share.
struct FieldVoles {
  SecretElements macs;  // Of this side's values.
  SecretElements keys;  // For the peer's values.
};

// Either side may have no values.
FieldVoles MakeVolesByCope(MacChecker& checker, StreamIds& streams, Elements values, std::size_t peers_count);

// The bytes that a side with this many values sends.
std::uint64_t CopeTraffic(std::uint64_t count);

}  // namespace duet
