// Subfield VOLEs: macs[i] = keys[i] + factors[i] * delta, in the arithmetic of crypto/subfield.h. The factors are
// random. Delta is that of the sender's OTs with its lowest bit set, so it is the same throughout an epoch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/base/secret.h"
#include "engine/crypto/subfield.h"

namespace duet {

struct SenderVoles {
  std::size_t size() const { return keys.size(); }

  Secret<Block> delta;
  SecretArray<Block> keys;
};

struct ReceiverVoles {
  static ReceiverVoles WithRoomFor(std::size_t count) {
    return {SecretArray<std::uint64_t>(count), SecretArray<Block>(count)};
  }

  std::size_t size() const { return macs.size(); }
  void Truncate(std::size_t count) {
    factors.Truncate(count);
    macs.Truncate(count);
  }

  SecretArray<std::uint64_t> factors;
  SecretArray<Block> macs;
};

}  // namespace duet
