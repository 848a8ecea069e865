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

// Ferret's key was tossed when Ferret started, which was no later than when it made the base.
Block VoleMatrixKey(const OtTask& task) {
  const Block& tossed = task.task_keys.generators->ferret().matrix_key();
  return Hasher("duet vole matrix").Add(AsBytes(Single(tossed))).FinishAsBlocks()[0];
}

bool Extends(const OtTask& task) { return task.options.ot == OtSource::kFerret && task.options.extends_voles; }

}  // namespace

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

SenderVoles MakeSenderVoles(const OtTask& task, const EpochKeys& keys, std::size_t count) {
  if (!Extends(task)) return PackSenderVoles(task, keys, count);
  SenderVoles voles{Secret(WithLowestBit(*keys.sender.delta, 1)), SecretArray<Block>(count)};
  std::optional<VoleSender>& sender = task.task_keys.generators->voles(std::nullopt).sender;
  if (!sender) {
    const SenderVoles base = PackSenderVoles(task, keys, VoleExtension::kBase);
    sender.emplace(SubfieldArithmetic(), VoleMatrixKey(task), VoleSender::Deltas{*voles.delta, *voles.delta},
                   base.keys);
  }
  sender->Take(ExtensionTaskOf(task, keys, VoleRole::kSender), voles.keys);
  return voles;
}

ReceiverVoles MakeReceiverVoles(const OtTask& task, const EpochKeys& keys, std::size_t count) {
  if (!Extends(task)) return PackReceiverVoles(task, keys, count);
  std::optional<VoleReceiver>& receiver = task.task_keys.generators->voles(std::nullopt).receiver;
  if (!receiver) {
    const ReceiverVoles base = PackReceiverVoles(task, keys, VoleExtension::kBase);
    SecretArray<Block> factors(base.size());
    std::ranges::transform(base.factors, factors.begin(), [](std::uint64_t factor) { return Block{factor, 0}; });
    receiver.emplace(SubfieldArithmetic(), VoleMatrixKey(task), base.macs, factors);
  }
  ReceiverVoles voles = ReceiverVoles::WithRoomFor(count);
  SecretArray<Block> factors(count);
  receiver->Take(ExtensionTaskOf(task, keys, VoleRole::kReceiver), voles.macs, factors);
  std::ranges::transform(factors, voles.factors.begin(), &Block::low);
  return voles;
}

}  // namespace duet
