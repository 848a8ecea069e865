#include "engine/ot/matrix.h"

#include <algorithm>
#include <utility>

#include "engine/crypto/transpose.h"

namespace duet {
namespace {

// A piece has enough tiles to repay the key schedules, and few enough to stay in the cache.
std::size_t TilesPerPiece(Extension extension) { return extension == Extension::kAlsz ? 32 : 64; }

}  // namespace

MatrixPieces::MatrixPieces(Extension extension, StreamId stream, std::size_t all_tiles)
    : extension_(extension),
      stream_(stream.Consume()),
      all_tiles_(all_tiles),
      trees_(all_tiles > 0 ? TreeBlocks(extension) : 0),
      u_(std::min(all_tiles, TilesPerPiece(extension)) * kBlockBits),
      columns_(u_.size()) {}

std::span<Block> MatrixPieces::Advance() {
  if (!std::exchange(has_begun_, true) && trees_.size() > 0) return trees_;
  first_ += tiles_;
  tiles_ = std::min(TilesPerPiece(extension_), all_tiles_ - first_);
  return std::span(u_).first(tiles_ * BlocksPerTile(extension_));
}

std::span<const Block> MatrixPieces::Transposed(const Block* columns) {
  Transposer().transpose(columns, u_.data(), tiles_);
  return std::span(u_).first(tiles_ * kBlockBits);
}

SenderMatrix::SenderMatrix(const SenderKeys& keys, Extension extension, StreamId stream, std::size_t tiles)
    : MatrixPieces(extension, std::move(stream), tiles), base_(keys), masks_(kBaseOts) {
  for (std::size_t i = 0; i < kBaseOts; ++i) masks_[i] = Times(BitOf(*keys.delta, i), {~0ULL, ~0ULL});
}

MutableBytes SenderMatrix::NextPiece() {
  const std::span<Block> piece = Advance();
  if (tiles_ > 0 && first_ == 0)
    keys_ = extension_ == Extension::kAlsz ? stream_.KeysFrom(base_.seeds) : GrowSendersLeaves(base_, stream_, trees_);
  return AsMutableBytes(piece);
}

// Whatever stands for a missing leaf cancels: it is in the sum, and in just those columns whose masks are set.
std::span<const Block> SenderMatrix::Columns() {
  const std::size_t size = tiles_ * kBlockBits;
  Block* const u = u_.data();
  Block* const q = columns_.data();
  const Block* const masks = masks_.data();
  if (extension_ != Extension::kAlsz) {
    OtKernels().expand_leaves({keys_.data(), first_, tiles_, u, q}, masks);
    return {q, size};
  }
  Aes().expand(keys_.data(), {first_, 0}, q, tiles_);
  for (std::size_t tile = 0; tile < size; tile += kBlockBits) {
    for (std::size_t i = 0; i < kBaseOts; ++i) q[tile + i] ^= u[tile + i] & masks[i];
  }
  return {q, size};
}

bool SenderMatrix::HasConsistentTrees() const {
  return trees_.size() != kCheckedTreeBlocks || LeavesAreConsistent(keys_, *base_.delta, stream_, trees_);
}

ReceiverMatrix::ReceiverMatrix(const ReceiverKeys& keys, Extension extension, StreamId stream,
                               std::span<const Block> choices)
    : MatrixPieces(extension, std::move(stream), choices.size()), choices_(choices) {
  if (choices.empty()) return;
  keys_ =
      extension == Extension::kAlsz ? stream_.KeysFrom(keys.zero_seeds) : GrowReceiversLeaves(keys, stream_, trees_);
  if (extension == Extension::kAlsz) one_keys_ = stream_.KeysFrom(keys.one_seeds);
}

Bytes ReceiverMatrix::NextPiece(std::span<Block> all_columns) {
  const Bytes piece = AsBytes(Advance());
  if (tiles_ == 0) return piece;
  Block* const t = all_columns.empty() ? columns_.data() : &all_columns[first_ * kBlockBits];
  Block* u = u_.data();
  if (extension_ != Extension::kAlsz) {
    for (const Block chosen : choices_.subspan(first_, tiles_)) u = std::fill_n(u, kDigits, chosen);
    OtKernels().expand_leaves({keys_.data(), first_, tiles_, u_.data(), t}, nullptr);
    return piece;
  }
  Aes().expand(keys_.data(), {first_, 0}, t, tiles_);
  Aes().expand(one_keys_.data(), {first_, 0}, u, tiles_);
  const Block* zero = t;
  for (const Block chosen : choices_.subspan(first_, tiles_)) {
    for (std::size_t i = 0; i < kBaseOts; ++i) *u++ ^= *zero++ ^ chosen;
  }
  return piece;
}

}  // namespace duet
