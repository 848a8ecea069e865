// 1-out-of-N OT extension with random messages, for N = 4, 8 and 16 (Kolesnikov, Kumaresan 2013, with the short codes
// of Siim 2016, §3.3 and Protocol 3), a piece at a time. Semi-honest.
//
//   both                 256 random OTs, which stand for base OTs and give the sender a fresh secret s
//   receiver -> sender   u = G(k0) ^ G(k1) ^ the codewords of its choices, as one column for each bit of the code
//
// The receiver is left with a row t for each OT, and the sender with t ^ (s & codeword). Message v is the hash of the
// sender's row ^ (s & codeword v). Any two codewords differ in 128 places, so every other message hides 128 bits of s.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/crypto/row_hash.h"
#include "engine/crypto/stream.h"
#include "engine/ot/random_ots.h"

namespace duet {

inline constexpr unsigned kMaxChoiceBits = 4;

// The simplex code, repeated until its distance is 128. That meets the Plotkin bound: 128, 192, 224 and 240 bits.
constexpr std::size_t CodeLength(unsigned choice_bits) { return 256 - (256 >> choice_bits); }
WideRow Codeword(unsigned choice_bits, unsigned choice);

// One side's keys for both directions. They serve any number of streams.
struct WideKeys {
  static constexpr std::size_t kOts = 2 * kBlockBits;

  ReceiverOts sender;
  SenderOts receiver;
};

class WideMatrix {
 public:
  // Where the current piece starts, and its size. Both count OTs.
  std::size_t first() const { return first_tile_ * kBlockBits; }
  std::size_t size() const { return tiles_ * kBlockBits; }

 protected:
  WideMatrix(StreamId stream, unsigned choice_bits, std::size_t count);

  // Returns the next piece's part of `u`.
  MutableBytes Advance();
  SecretArray<Block> StreamKeys(const SecretArray<Block>& seeds) const;
  // Fills `columns` with the piece's tiles of the first 128 keys, and then those of the others.
  void Expand(const SecretArray<Block>& keys, SecretArray<Block>& columns) const;
  std::size_t PlaceOf(std::size_t tile, std::size_t column) const;
  // Fills `rows_` from `columns_`, whose columns past the code's length count as zeros.
  void TransposeToRows();
  WideRow Row(std::size_t index) const { return {rows_[index], rows_[size() + index]}; }

  const StreamId::Parameters stream_;
  const unsigned choice_bits_;
  const std::size_t length_;
  const std::size_t all_tiles_;
  std::size_t first_tile_ = 0;
  std::size_t tiles_ = 0;
  SecretArray<Block> u_;
  SecretArray<Block> columns_;
  SecretArray<Block> rows_;
  RowHasher hash_;
};

class OneOfNSender : public WideMatrix {
 public:
  OneOfNSender(const WideKeys& keys, StreamId stream, unsigned choice_bits, std::size_t count);

  // Where to receive the next piece. Empty after the last.
  MutableBytes NextPiece() { return Advance(); }
  // Call this once for each piece, after it has been received and before its messages are read.
  void Prepare();
  // Returns a function that gives a message from an OT's index in the current piece and a choice.
  auto Messages() {
    return [this](std::size_t index, unsigned choice) {
      const WideRow row = Row(index);
      return hash_(first() + index, {row[0] ^ offsets_[choice][0], row[1] ^ offsets_[choice][1]});
    };
  }

 private:
  const Choices& secret_;
  SecretArray<Block> keys_;
  SecretArray<WideRow> offsets_;
};

class OneOfNReceiver : public WideMatrix {
 public:
  // `choices[k]` has bit k of every choice. They must outlive the receiver.
  OneOfNReceiver(const WideKeys& keys, StreamId stream, std::span<const Choices> choices);

  // The next piece to send. Empty after the last.
  Bytes NextPiece();
  // Call this once for each piece, before its messages are read.
  void Prepare() { TransposeToRows(); }
  auto Messages() {
    return [this](std::size_t index) { return hash_(first() + index, Row(index)); };
  }

 private:
  std::span<const Choices> choices_;
  SecretArray<Block> zero_keys_;
  SecretArray<Block> one_keys_;
};

}  // namespace duet
