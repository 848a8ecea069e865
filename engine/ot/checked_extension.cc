#include "engine/ot/checked_extension.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/base/errors.h"
#include "engine/crypto/field.h"
#include "engine/crypto/random.h"
#include "engine/crypto/transpose.h"

namespace duet {
namespace {

constexpr std::size_t kTilesWeighedAtOnce = 16;

// One direction's rows, and the sums for its check.
struct Weighing {
  // `spare_tiles` are for ColumnsKept.
  Weighing(std::size_t wanted_tiles, std::size_t spare_tiles)
      : tiles(wanted_tiles > 0 ? wanted_tiles + 1 : 0),
        rows((tiles + std::min(tiles, spare_tiles)) * kBlockBits),
        sums(kBlockBits) {}

  void DrawWeights(const Block& seed) {
    weights.resize(tiles);
    Prg(seed).Fill(weights);
    weights.back() = kFieldOne;
  }

  void Absorb(std::size_t first, std::span<const Block> columns) {
    FieldKernels().back().weigh_runs(sums.data(), columns.data(), &weights[first], columns.size() / kBlockBits);
    Transposer().transpose(columns.data(), &rows[first * kBlockBits], columns.size() / kBlockBits);
  }

  // Where columns wait until the weights are known: a piece further on than the rows that they become.
  std::span<Block> ColumnsKept() { return std::span(rows).last(tiles * kBlockBits); }

  void AbsorbAll() {
    for (std::size_t first = 0; first < tiles; first += kTilesWeighedAtOnce)
      Absorb(first,
             ColumnsKept().subspan(first * kBlockBits, std::min(kTilesWeighedAtOnce, tiles - first) * kBlockBits));
  }

  std::size_t tiles;  // One more than were wanted, to hide the choices, unless none were.
  SecretArray<Block> rows;
  std::vector<Block> weights;
  SecretVector<Block> sums;  // The weighted sum of each column.
};

// What the receiver sends for its check.
struct ColumnProof {
  Block choices;  // The weighted sum of the choices.
  Digest columns;
};

Digest HashOfSums(const StreamId::Parameters& stream, const SecretVector<Block>& sums) {
  return Hasher("duet column sums").Add(AsBytes(std::span(&stream, 1))).Add(AsBytes(sums)).Finish();
}

void HashRows(const CheckedOts::Direction& of, std::size_t first, const Block& offset, std::span<Block> out) {
  of.hash.Messages(first, offset, std::span(of.rows).subspan(first * kBlockBits, out.size()), out.data());
}

}  // namespace

void CheckedOts::Sent(std::size_t first, std::span<Block> zero, std::span<Block> one) const {
  HashRows(sent, first, {}, zero);
  HashRows(sent, first, *delta, one);
}

void CheckedOts::Received(std::size_t first, std::span<Block> messages) const {
  HashRows(received, first, {}, messages);
}

// The sender knows its weights from the start, so it meets its columns only while they are in the cache.
CheckedOts ExtendWithChecks(Channel& peer, const EpochKeys& keys, Extension extension, std::array<StreamId, 2> streams,
                            std::size_t sent_tiles, std::size_t received_tiles, Guard& guard) {
  if (extension == Extension::kSoftSpoken) throw InternalError("checked OTs were asked of unchecked trees");
  const Block& delta = *keys.sender.delta;
  Weighing sent(sent_tiles, 0);
  Weighing received(received_tiles, kTilesWeighedAtOnce);
  SecretArray<Block> choices(received.tiles);
  Prg(Random<Block>()).Fill(choices);
  std::vector<Block> our_seed(sent_tiles > 0 ? 1 : 0, Random<Block>());
  std::vector<Block> their_seed(received_tiles > 0 ? 1 : 0);
  if (sent_tiles > 0) sent.DrawWeights(our_seed[0]);
  SenderMatrix sender(keys.sender, extension, std::move(streams[0]), sent.tiles);
  ReceiverMatrix receiver(keys.receiver, extension, std::move(streams[1]), choices);
  peer.Stream([&] { return receiver.NextPiece(received.ColumnsKept()); },
              [&] {
                if (sender.tiles() > 0) sent.Absorb(sender.first(), sender.Columns());
                return sender.NextPiece();
              });
  peer.Exchange(AsBytes(our_seed), AsMutableBytes(their_seed));

  std::vector<ColumnProof> ours;
  if (received_tiles > 0) {
    received.DrawWeights(their_seed[0]);
    received.AbsorbAll();
    ours.push_back(
        {FieldOf(FieldId::kBinary).Dot(choices, received.weights), HashOfSums(receiver.stream(), received.sums)});
  }
  std::vector<ColumnProof> theirs(our_seed.size());
  peer.Exchange(AsBytes(ours), AsMutableBytes(theirs));
  if (sent_tiles > 0) {
    if (extension != Extension::kAlsz) guard.Judge(sender.HasConsistentTrees(), "its OT trees are inconsistent");
    for (std::size_t column = 0; column < kBlockBits; ++column)
      sent.sums[column] ^= Times(BitOf(delta, column), theirs[0].choices);
    guard.Judge(AreEqual(HashOfSums(sender.stream(), sent.sums), theirs[0].columns), "its OT matrix is inconsistent");
  }
  sent.rows.Truncate(sent_tiles * kBlockBits);
  received.rows.Truncate(received_tiles * kBlockBits);
  choices.Truncate(received_tiles);
  return {Secret(delta),
          {std::move(sent.rows), OtHash(sender.stream())},
          {std::move(received.rows), OtHash(receiver.stream())},
          std::move(choices)};
}

}  // namespace duet
