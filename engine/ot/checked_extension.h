// OT extension against a malicious peer, in one direction or both (Keller, Orsini, Scholl 2015, with the check as
// revised after Roy 2022, which is also SoftSpokenOT's VOLE check).
//
//   receiver -> sender   the matrix of matrix.h, with one more tile, of random choices
//   sender -> receiver   a seed for one element of gf128 for each tile; the last tile's is 1
//   receiver -> sender   under those weights, the sum x of its choices, and a hash of the sums t of its 128 columns
//
// The sender checks t = q + delta_i * x for every column i, by hashing the right-hand sides. The last tile hides the
// choices in x, whatever the seed, and is then dropped.
#pragma once

#include <array>
#include <span>

#include "engine/channel/channel.h"
#include "engine/crypto/stream.h"
#include "engine/ot/guard.h"
#include "engine/ot/matrix.h"
#include "engine/ot/ot_hash.h"

namespace duet {

// Correlated OTs that have passed their checks: the receiver's row is the sender's ^ choice * delta.
struct CheckedOts {
  struct Direction {
    SecretArray<Block> rows;
    OtHash hash;
  };

  // Sent and Received fill their spans with the messages of whole tiles, from tile `first` on.
  void Sent(std::size_t first, std::span<Block> zero, std::span<Block> one) const;
  void Received(std::size_t first, std::span<Block> messages) const;

  Secret<Block> delta;
  Direction sent;
  Direction received;
  SecretArray<Block> choices;  // The receiver's choices, which are random.
};

// The keys are from malicious base OTs, and SoftSpokenOT has its tree check. Returns once the peer's matrix has passed.
CheckedOts ExtendWithChecks(Channel& peer, const EpochKeys& keys, Extension extension, std::array<StreamId, 2> streams,
                            std::size_t sent_tiles, std::size_t received_tiles, Guard& guard);

inline constexpr std::uint64_t kCheckedExtensionFlights = 3;
// The bytes that this side sends.
constexpr std::uint64_t CheckedExtensionTraffic(Extension extension, std::uint64_t sent_tiles,
                                                std::uint64_t received_tiles) {
  const std::uint64_t as_receiver =
      MatrixPieces::Traffic(extension, received_tiles + 1) + sizeof(Block) + sizeof(Digest);
  return (received_tiles > 0 ? as_receiver : 0) + (sent_tiles > 0 ? sizeof(Block) : 0);
}

}  // namespace duet
