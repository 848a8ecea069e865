// The long-lived keys of OT extension: what 128 base OTs in each direction leave with each side.
#pragma once

#include "engine/base/secret.h"
#include "engine/crypto/block.h"

namespace duet {

inline constexpr std::size_t kBaseOts = kBlockBits;

// The extension's sender was the base OTs' receiver: seeds[i] is the other side's seed for bit i of delta.
struct SenderKeys {
  Secret<Block> delta;
  SecretArray<Block> seeds;
};

struct ReceiverKeys {
  SecretArray<Block> zero_seeds;
  SecretArray<Block> one_seeds;
};

// One side's keys, for both directions.
struct EpochKeys {
  SenderKeys sender;
  ReceiverKeys receiver;
};

}  // namespace duet
