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

}  // namespace

SenderVoles MakeSenderVoles(const OtTask& task, const EpochKeys& keys, std::size_t count) {
  SecretArray<Block> sums(TilesToPack(count) * kVolesPerTile);
  MakeOts(task, keys, TilesToPack(count), {}, PackInto(sums), nullptr);
  sums.Truncate(count);
  return {Secret(WithLowestBit(*keys.sender.delta, 1)), std::move(sums)};
}

ReceiverVoles MakeReceiverVoles(const OtTask& task, const EpochKeys& keys, std::size_t count) {
  SecretArray<Block> choices(TilesToPack(count));
  ReceiverVoles voles = ReceiverVoles::WithRoomFor(choices.size() * kVolesPerTile);
  MakeOts(task, keys, 0, choices, nullptr, PackInto(voles.macs));
  std::ranges::copy(AsBytes(choices), AsMutableBytes(voles.factors).begin());
  // Packing leaves out delta's lowest bit, which is 1.
  for (std::size_t i = 0; i < count; ++i) voles.macs[i].low ^= voles.factors[i];
  voles.Truncate(count);
  return voles;
}

}  // namespace duet
