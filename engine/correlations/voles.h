// The generators of subfield VOLEs. They are checked whenever the keys' OTs are.
//
// One VOLE is 64 correlated OTs: the receiver's choices are the bits of its factor, and each side sums x^j times row j.
// That sends nothing beside the OTs.
#pragma once

#include "engine/correlations/ots.h"
#include "engine/ot/voles.h"

namespace duet {

// Under the first keys of the task's key domain.
SenderVoles MakeSenderVoles(const OtTask& task, const EpochKeys& keys, std::size_t count);
ReceiverVoles MakeReceiverVoles(const OtTask& task, const EpochKeys& keys, std::size_t count);

inline constexpr std::size_t kVolesPerTile = kBlockBits / kSubfieldBits;
constexpr std::uint64_t TilesToPack(std::uint64_t voles) { return DivideRoundingUp(voles, kVolesPerTile); }

}  // namespace duet
