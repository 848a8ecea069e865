#include "engine/correlations/voles.h"

#include <algorithm>
#include <utility>

namespace duet {
namespace {

OtVisitor PackInto(SecretArray<Block>& sums) {
  return [&sums](const OtRows& piece) {
    Subfield().pack(piece.rows.data(), &sums[piece.first * kVolesPerTile], piece.rows.size() / kSubfieldBits);
  };
}

SenderVoles PackSenderVoles(const OtTask& task, const EpochKeys& keys, std::size_t count) {
  SecretArray<Block> sums(TilesToPack(count) * kVolesPerTile);
  MakeOts(task, keys, TilesToPack(count), {}, PackInto(sums), nullptr);
  sums.Truncate(count);
  return {Secret(WithLowestBit(*keys.sender.delta, 1)), std::move(sums)};
}

ReceiverVoles PackReceiverVoles(const OtTask& task, const EpochKeys& keys, std::size_t count) {
  SecretArray<Block> choices(TilesToPack(count));
  ReceiverVoles voles = ReceiverVoles::WithRoomFor(choices.size() * kVolesPerTile);
  MakeOts(task, keys, 0, choices, nullptr, PackInto(voles.macs));
  std::ranges::copy(AsBytes(choices), AsMutableBytes(voles.factors).begin());
  // Packing leaves out delta's lowest bit, which is 1.
  for (std::size_t i = 0; i < count; ++i) voles.macs[i].low ^= voles.factors[i];
  voles.Truncate(count);
  return voles;
}

VoleExtension::Task ExtensionTaskOf(const OtTask& task, const EpochKeys& keys, VoleRole role) {
  const bool sends = role == VoleRole::kSender;
  return {.peer = task.peer,
          .streams = task.streams,
          .direction = sends == task.task_keys.leads ? 0U : 1U,
          .guard = task.task_keys.keys.checks() == OtChecks::kOn ? &task.task_keys.guard : nullptr,
          .take_ots = [&task, &keys, sends](std::span<Block> rows) {
            const std::size_t tiles = rows.size() / kBlockBits;
            SecretArray<Block> choices(sends ? 0 : tiles);
            MakeOts(task, keys, sends ? tiles : 0, choices, CopyRowsInto(rows), CopyRowsInto(rows));
          }};
}

// Ferret's key was tossed when Ferret started, which was no later than when it made the base.
Block VoleMatrixKey(const OtTask& task) {
  const Block& tossed = task.task_keys.generators->ferret().matrix_key();
  return Hasher("duet vole matrix").Add(AsBytes(Single(tossed))).FinishAsBlocks()[0];
}

template <VoleRole kRole, auto kPack>
auto MakeVoles(const OtTask& task, const EpochKeys& keys, std::size_t count, auto& extension) {
  if (task.options.ot != OtSource::kFerret || !task.options.extends_voles) return kPack(task, keys, count);
  if (!extension) {
    const auto base = kPack(task, keys, VoleExtension::kBase);
    extension.emplace(VoleMatrixKey(task), base);
  }
  return extension->Take(ExtensionTaskOf(task, keys, kRole), count);
}

}  // namespace

SenderVoles MakeSenderVoles(const OtTask& task, const EpochKeys& keys, std::size_t count) {
  return MakeVoles<VoleRole::kSender, PackSenderVoles>(task, keys, count, task.task_keys.generators->vole_sender());
}

ReceiverVoles MakeReceiverVoles(const OtTask& task, const EpochKeys& keys, std::size_t count) {
  return MakeVoles<VoleRole::kReceiver, PackReceiverVoles>(task, keys, count,
                                                           task.task_keys.generators->vole_receiver());
}

}  // namespace duet
