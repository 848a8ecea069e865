// The two ends of OT extension's matrix, a piece at a time and in constant memory. It is semi-honest unless its columns
// are checked. By Asharov, Lindell, Schneider and Zohner (2013, Protocol 5.2):
//
//   receiver -> sender   u = G(k0) ^ G(k1) ^ choices, as one 128 by 128 bit tile for every 128 OTs
//
// By SoftSpokenOT (Roy 2022), for a quarter of the bytes and twice the AES:
//
//   receiver -> sender   the trees of soft_spoken.h, as a first piece of no tiles
//   receiver -> sender   for each digit, u = choices ^ the XOR of G of its 16 leaves
//
// G is AES in counter mode under a key made from the seed and the stream. Each OT leaves the receiver with a row t, and
// the sender with t ^ choice * delta. Rows are correlated, so they are hashed before any use.
#pragma once

#include <cstddef>
#include <span>

#include "engine/base/bytes.h"
#include "engine/crypto/stream.h"
#include "engine/ot/keys.h"
#include "engine/ot/soft_spoken.h"

namespace duet {

enum class Extension : std::uint8_t { kAlsz, kSoftSpoken, kSoftSpokenWithTreeCheck };

class MatrixPieces {
 public:
  // The bytes that the receiver sends.
  static constexpr std::uint64_t Traffic(Extension extension, std::uint64_t tiles) {
    return tiles == 0 ? 0 : (TreeBlocks(extension) + tiles * BlocksPerTile(extension)) * sizeof(Block);
  }

  // The stream's hash_key is the public key of this matrix's hash.
  const StreamId::Parameters& stream() const { return stream_; }
  // Where the current piece starts, and its size. Both count tiles.
  std::size_t first() const { return first_; }
  std::size_t tiles() const { return tiles_; }

 protected:
  MatrixPieces(Extension extension, StreamId stream, std::size_t all_tiles);

  static constexpr std::size_t BlocksPerTile(Extension extension) {
    return extension == Extension::kAlsz ? kBlockBits : kDigits;
  }
  static constexpr std::size_t TreeBlocks(Extension extension) {
    if (extension == Extension::kAlsz) return 0;
    return extension == Extension::kSoftSpoken ? kTreeBlocks : kCheckedTreeBlocks;
  }

  // Returns the trees' message if that is next, and otherwise the next piece's part of `u`.
  std::span<Block> Advance();
  std::span<const Block> Transposed(const Block* columns);

  const Extension extension_;
  const StreamId::Parameters stream_;
  const std::size_t all_tiles_;
  std::size_t first_ = 0;
  std::size_t tiles_ = 0;
  bool has_begun_ = false;
  SecretArray<Block> trees_;
  SecretArray<Block> u_;  // A piece's message, and afterwards its rows.
  SecretArray<Block> columns_;
};

class SenderMatrix : public MatrixPieces {
 public:
  SenderMatrix(const SenderKeys& keys, Extension extension, StreamId stream, std::size_t tiles);

  // Where to receive the next piece. Empty after the last.
  MutableBytes NextPiece();
  // Call either Columns or Rows once for each piece that has tiles, after the piece has been received.
  std::span<const Block> Columns();
  std::span<const Block> Rows() { return Transposed(Columns().data()); }

  // Call this after the last piece. Only the tree check can make it false.
  bool HasConsistentTrees() const;

 private:
  const SenderKeys& base_;
  SecretArray<Block> keys_{0};
  SecretArray<Block> masks_;
};

class ReceiverMatrix : public MatrixPieces {
 public:
  // `choices` has a block for each tile, and must outlive the matrix.
  ReceiverMatrix(const ReceiverKeys& keys, Extension extension, StreamId stream, std::span<const Block> choices);

  // The next piece to send. Empty after the last. If room is given for all the tiles' columns, the piece's go there.
  Bytes NextPiece(std::span<Block> all_columns = {});
  // Call this once for each piece that has tiles, after the piece has been sent, unless its columns went elsewhere.
  std::span<const Block> Rows() { return Transposed(columns_.data()); }

 private:
  std::span<const Block> choices_;
  SecretArray<Block> keys_{0};
  SecretArray<Block> one_keys_{0};  // Empty under SoftSpokenOT.
};

}  // namespace duet
