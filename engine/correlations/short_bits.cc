#include "engine/correlations/short_bits.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace duet {

MacHash::MacHash(StreamId stream) : hash_(stream.Consume()) {}

void MacHash::HashPiece() {
  const std::size_t tiles = DivideRoundingUp(waiting_, kMacsPerTile);
  std::fill(piece_ + waiting_, piece_ + tiles * kMacsPerTile, 0);
  hash_.Messages(tiles_, {}, std::span(blocks_).first(tiles * kBlockBits), blocks_.data());
  std::array<Block, kMacsPerPiece / kMacsPerTile> sums{};
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    const Block* const first = &blocks_[tile * kBlockBits];
    sums.at(tile) = std::accumulate(first, first + kBlockBits, Block{}, std::bit_xor());
  }
  hasher_.Add(AsBytes(sums));
  tiles_ += tiles;
  waiting_ = 0;
}

Digest MacHash::Finish() {
  HashPiece();
  return hasher_.Finish();
}

ShortOpenings::ShortOpenings(const TaskKeys& task_keys, StreamIds& streams, std::uint64_t labels)
    : ShortOpenings(task_keys, {streams.Next(labels), streams.Next(labels)}) {}

ShortOpenings::ShortOpenings(const TaskKeys& task_keys, std::array<StreamId, 2> streams)
    : guard_(task_keys.guard),
      delta_(BitKey(task_keys).delta().low),
      sent_(std::move(streams.at(task_keys.leads ? 0 : 1))),
      received_(std::move(streams.at(task_keys.leads ? 1 : 0))) {}

void ShortOpenings::Check(Channel& peer, std::string_view otherwise) {
  Digest claimed;
  peer.Exchange(sent_.Finish(), claimed);
  guard_.Judge(AreEqual(claimed, received_.Finish()), otherwise);
}

}  // namespace duet
