// Shared bits (shared_bits.h) with only the low halves of their MACs and keys, which is all that it takes to catch a
// wrong opening: a forger must guess 63 secret bits of delta, and a wrong guess ends the keys. Only garbling needs the
// whole of delta.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "engine/correlations/shared_bits.h"

namespace duet {

struct alignas(Block) ShortBit {
  std::uint64_t mac;
  std::uint64_t key;

  std::uint64_t share() const { return mac & 1; }
  friend ShortBit operator^(const ShortBit& a, const ShortBit& b) {
    return std::bit_cast<ShortBit>(std::bit_cast<Block>(a) ^ std::bit_cast<Block>(b));
  }
  ShortBit& operator^=(const ShortBit& other) { return *this = *this ^ other; }
};

inline ShortBit Times(std::uint64_t bit, const ShortBit& shared) {
  return std::bit_cast<ShortBit>(Times(bit, std::bit_cast<Block>(shared)));
}

// The high half obeys the same XORs as the low one, but has no share in it.
inline ShortBit LowHalf(const SharedBit& bit) { return {bit.mac.low, bit.key.low}; }
inline ShortBit HighHalf(const SharedBit& bit) { return {bit.mac.high, bit.key.high}; }
inline SharedBit Joined(const ShortBit& low, const ShortBit& high) {
  return {{low.mac, high.mac}, {low.key, high.key}};
}

// The hash of many short MACs. Each tile of them is cut down to the XOR of its tweaked hashes, and BLAKE2b takes those.
// One XOR of them all would not do: a forger could solve for a set of lies that cancels under many guesses at once.
class MacHash {
 public:
  explicit MacHash(StreamId stream);

  void Add(std::uint64_t mac) {
    piece_[waiting_++] = mac;
    if (waiting_ == kMacsPerPiece) HashPiece();
  }
  // Nothing can be added afterwards.
  Digest Finish();

 private:
  static constexpr std::uint32_t kMacsPerTile = 2 * kBlockBits;
  static constexpr std::uint32_t kMacsPerPiece = OtHash::kTilesPerKey * kMacsPerTile / 2;

  void HashPiece();

  const OtHash hash_;
  Hasher hasher_{"duet short macs"};
  SecretArray<Block> blocks_{kMacsPerPiece / 2};
  std::uint64_t* const piece_ = reinterpret_cast<std::uint64_t*>(blocks_.data());
  std::uint32_t waiting_ = 0;
  std::size_t tiles_ = 0;
};

// The MACs of the shares that the two sides have opened to each other. Each side sends the hash of its own, and nothing
// that follows from its delta.
class ShortOpenings {
 public:
  static constexpr std::uint64_t kBytes = sizeof(Digest);

  ShortOpenings(const TaskKeys& task_keys, StreamIds& streams, std::uint64_t labels);

  void Sent(std::uint64_t mac) { sent_.Add(mac); }
  // The peer has said that `share` is its share of the bit with this key.
  void Received(std::uint64_t key, std::uint64_t share) { received_.Add(key ^ Times(share, *delta_)); }
  void Opened(const ShortBit& bit, std::uint64_t peers_share) {
    Sent(bit.mac);
    Received(bit.key, peers_share);
  }

  // Exchanges the hashes, and judges the peer's.
  void Check(Channel& peer, std::string_view otherwise);

 private:
  ShortOpenings(const TaskKeys& task_keys, std::array<StreamId, 2> streams);

  Guard& guard_;
  const Secret<std::uint64_t> delta_;
  MacHash sent_;
  MacHash received_;
};

}  // namespace duet
