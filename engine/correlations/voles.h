// The generators of subfield VOLEs. They are checked whenever the keys' OTs are.
//
// One VOLE is 64 correlated OTs: the receiver's choices are the bits of its factor, and each side sums x^j times row j.
// That sends nothing beside the OTs. Where Ferret is allowed, many VOLEs are instead extended from a base that was made
// in that way (ot/vole_extension.h). The extension is kept from block to block, with the Ferret whose OTs it takes.
#pragma once

#include "engine/correlations/ots.h"
#include "engine/ot/vole_extension.h"

namespace duet {

// Under the first keys of the task's key domain.
SenderVoles MakeSenderVoles(const OtTask& task, const EpochKeys& keys, std::size_t count);
ReceiverVoles MakeReceiverVoles(const OtTask& task, const EpochKeys& keys, std::size_t count);

inline constexpr std::size_t kVolesPerTile = kBlockBits / kSubfieldBits;
constexpr std::uint64_t TilesToPack(std::uint64_t voles) { return DivideRoundingUp(voles, kVolesPerTile); }

// Fewer are cheaper to pack than an extension is to start.
inline constexpr std::uint64_t kLeastVolesToExtend = 100'000;
// The tiles of OTs that a new extension takes for this many VOLEs.
constexpr std::uint64_t TilesToExtend(std::uint64_t voles) {
  return voles == 0 ? 0
                    : TilesToPack(VoleExtension::kBase) + VoleExtension::Rounds(voles) * VoleExtension::kTilesPerRound;
}

}  // namespace duet
