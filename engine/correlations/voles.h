// The generators of subfield VOLEs. They are checked whenever the keys' OTs are.
//
// One VOLE is 64 correlated OTs: the receiver's choices are the bits of its factor, and each side sums x^j times row j.
// That sends nothing beside the OTs. Where Ferret is allowed, many VOLEs are instead extended from a base that was made
// in that way (ot/vole_extension.h). The extension is kept from block to block, with the Ferret whose OTs it takes.
#pragma once

#include "engine/correlations/ots.h"
#include "engine/ot/vole_extension.h"
#include "engine/ot/voles.h"

namespace duet {

// Under the first keys of the task's key domain.
SenderVoles MakeSenderVoles(const OtTask& task, const EpochKeys& keys, std::size_t count);
ReceiverVoles MakeReceiverVoles(const OtTask& task, const EpochKeys& keys, std::size_t count);

// For an extension whose trees take their OTs from `task`, under `keys`.
VoleExtension::Task ExtensionTaskOf(const OtTask& task, const EpochKeys& keys, VoleRole role);

inline constexpr std::size_t kVolesPerTile = kBlockBits / kSubfieldBits;
constexpr std::uint64_t TilesToPack(std::uint64_t voles) { return DivideRoundingUp(voles, kVolesPerTile); }

// Fewer are cheaper to pack, or to make by COPE, than an extension is to start.
inline constexpr std::uint64_t kLeastVolesToExtend = 100'000;

}  // namespace duet
