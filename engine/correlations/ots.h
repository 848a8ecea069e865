// Correlated OTs with random choices from any source, in one direction or both. Every generator draws on these.
//
// The first task to use a Ferret starts it: SoftSpokenOT makes its base, and the two sides toss its matrix's key. It
// always runs in both directions, so OTs in one direction leave the other's unused.
#pragma once

#include <functional>
#include <span>

#include "engine/correlations/generator_options.h"
#include "engine/correlations/keys.h"
#include "engine/ot/checked_extension.h"
#include "engine/ot/random_ots.h"

namespace duet {

struct OtTask {
  Channel& peer;
  const TaskKeys& task_keys;
  StreamIds& streams;
  GeneratorOptions options;  // The source of OTs in these options is not kAuto.
};

// Checked OTs and Ferret's are visited in pieces of this many tiles, but for the last.
inline constexpr std::size_t kTilesPerPiece = OtHash::kTilesPerKey;

// Some tiles of one direction's OTs. The receiver's row is the sender's ^ choice * delta.
struct OtRows {
  std::size_t first;  // The number of the first tile.
  std::span<const Block> rows;
  const OtHash& hash;
  const Block& delta;  // This side's delta.
};
using OtVisitor = std::function<void(const OtRows&)>;

// Makes OTs under the semi-honest key domain's keys. If those call for checks, no row is visited before its check has
// passed. This side receives a tile for each block of `choices`, which is filled before that tile's rows are visited.
// The two directions are of one size, or one is empty.
void MakeOts(const OtTask& task, std::size_t sent_tiles, std::span<Block> choices, const OtVisitor& sent,
             const OtVisitor& received);
// Makes OTs as the other MakeOts does, under `keys`, which are the first set of the task's key domain.
void MakeOts(const OtTask& task, const EpochKeys& keys, std::size_t sent_tiles, std::span<Block> choices,
             const OtVisitor& sent, const OtVisitor& received);
// Makes checked OTs, all at once, under `keys`, which are the first set of the task's key domain. The two directions
// are of one size, or one is empty.
CheckedOts MakeCheckedOts(const OtTask& task, const EpochKeys& keys, std::size_t sent_tiles,
                          std::size_t received_tiles);

OtVisitor CopyRowsInto(std::span<Block> all);
// Visitors that hash rows into random OTs (Asharov, Lindell, Schneider, Zohner 2013, §5.4).
OtVisitor HashSentInto(SenderOts& ots);
OtVisitor HashReceivedInto(SecretArray<Block>& messages);

// Random OTs in one direction.
SenderOts MakeSenderOts(const OtTask& task, std::size_t count);
ReceiverOts MakeReceiverOts(const OtTask& task, std::size_t count);
SenderOts MakeCheckedSenderOts(const OtTask& task, const EpochKeys& keys, std::size_t count);
ReceiverOts MakeCheckedReceiverOts(const OtTask& task, const EpochKeys& keys, std::size_t count);

// The bytes that this side sends, but for Ferret's, which do not follow the blocks.
std::uint64_t OtTraffic(GeneratorOptions options, std::uint64_t sent_tiles, std::uint64_t received_tiles);
std::uint64_t CheckedOtTraffic(OtSource source, std::uint64_t sent_tiles, std::uint64_t received_tiles);
// The bytes that each side sends to start a Ferret and take this many tiles from it.
std::uint64_t FerretTraffic(OtChecks checks, FerretSize size, std::uint64_t tiles);

}  // namespace duet
