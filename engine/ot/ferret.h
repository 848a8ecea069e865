// Correlated OTs from LPN (Yang, Weng, Lan, Zhang, Wang 2020). It runs in both directions at once, under one public
// matrix. A round is:
//
//   sender -> receiver   the trees of lpn.h
//
// and against a malicious peer, before any of the round is used:
//
//   receiver -> sender   a seed for a weight in gf128 for each leaf; the sum of the noisy leaves' weights, under the
//                        choices of 128 base OTs
//   sender -> receiver   a hash of what the receiver's weighted sum of those leaves and base OTs must then be
//
// The rest is local, and is done as the OTs are taken: the trees are grown again, and each leaf gains ten base OTs. The
// last columns of a round are the next one's base.
//
// The lowest bit of delta is taken as 1 and that of a sender's row as 0, so a receiver's row has its choice there, and
// 127 bits of delta are secret.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "engine/channel/channel.h"
#include "engine/crypto/stream.h"
#include "engine/ot/guard.h"
#include "engine/ot/lpn.h"

namespace duet {

// A direction that is passed over has no rows, and so an empty part.
inline std::span<Block> PartOfRows(std::span<Block> rows, std::size_t first, std::size_t count) {
  return rows.empty() ? rows : rows.subspan(first, count);
}

// Both sides make the same calls on their Ferrets. After an exception, a Ferret gives no more OTs.
class Ferret {
 public:
  // What a call needs if it has to start a round.
  struct Task {
    Channel& peer;
    StreamIds& streams;
    bool leads;
    Guard* guard;     // Null if the rounds go unchecked.
    FerretSize size;  // The next round's size, unless too little is left of this round for its base.
  };
  // Fills both spans with the next rows: a whole number of tiles, as many of each.
  using Rows = std::function<void(std::span<Block> sent, std::span<Block> received)>;

  static constexpr std::size_t kFirstBaseTiles = DivideRoundingUp(ParametersOf(FerretSize::kSmall).base(), kBlockBits);
  // The bytes that each side sends, from Start on, for this many OTs each way.
  static std::uint64_t Traffic(FerretSize size, std::uint64_t ots, bool is_checked);
  // About the most bytes that a Ferret holds: two rounds' bases.
  static constexpr std::uint64_t Memory(FerretSize size) { return 2 * ParametersOf(size).base() * sizeof(RowPair); }

  bool has_started() const { return delta_.has_value(); }
  // Whether the Ferret has started, and no round was cut short or failed its check.
  bool is_ready() const { return is_ready_; }
  FerretSize size() const { return size_; }
  const Block& matrix_key() const { return matrix_key_; }
  // The base's rows have their lowest bits as the top of this file says. Neither side alone chose the matrix's key.
  void Start(const Task& task, const Block& delta, const Block& matrix_key, const Rows& base);

  const Block& delta() const { return *delta_.value(); }
  // Gives the next rows, as a Rows function does. If one span is empty, that direction's OTs are passed over.
  void Take(const Task& task, std::span<Block> sent, std::span<Block> received);

 private:
  void BeginRound(const Task& task, const Rows& base);
  void Check(const Task& task, std::span<const Block> sent, std::span<const Block> received);
  void Encode(std::span<Block> sent, std::span<Block> received);

  std::optional<Secret<Block>> delta_;
  bool is_ready_ = false;
  Block matrix_key_{};
  std::uint64_t round_ = 0;  // Rounds are counted from 1.
  FerretSize size_ = FerretSize::kSmall;
  FerretSize next_size_ = FerretSize::kSmall;
  std::size_t column_ = 0;  // The next column to encode.
  SecretArray<RowPair> rows_{0};
  NoiseTrees sent_;
  NoiseTrees received_;
};

}  // namespace duet
