// Bits that are XOR-shared, with each share authenticated under the other side's delta (Nielsen, Nordholt, Orlandi,
// Burra 2012): a share's MAC is the other side's key for it ^ share * delta. Malicious.
//
// The lowest bit of delta is taken as 1 and that of a key as 0, whatever the OTs made them. So a MAC's lowest bit is
// its share, and 127 bits of delta are secret.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/channel/channel.h"
#include "engine/correlations/keys.h"
#include "engine/crypto/bits.h"
#include "engine/ot/ot_hash.h"

namespace duet {

struct SharedBit {
  Block mac;  // The MAC of this side's share.
  Block key;  // The key for the peer's share.

  std::uint64_t share() const { return mac.low & 1; }
  friend SharedBit operator^(const SharedBit& a, const SharedBit& b) { return {a.mac ^ b.mac, a.key ^ b.key}; }
  SharedBit& operator^=(const SharedBit& other) { return *this = *this ^ other; }
};

inline SharedBit Times(std::uint64_t bit, const SharedBit& shared) {
  return {Times(bit, shared.mac), Times(bit, shared.key)};
}

class BitKey {
 public:
  explicit BitKey(const TaskKeys& task_keys)
      : delta_(WithLowestBit(*task_keys.keys.authenticated().sender.delta, 1)),
        one_(task_keys.leads ? SharedBit{OnlyBit(0), {}} : SharedBit{{}, WithLowestBit(*delta_, 0)}) {}

  const Block& delta() const { return *delta_; }
  // The MAC that the peer must hold if `share` is its share of the bit with this key.
  Block MacFor(const Block& key, std::uint64_t share) const { return key ^ Times(share, *delta_); }
  // A bit that both sides know, as the leader's share.
  SharedBit Constant(std::uint64_t bit) const { return Times(bit, *one_); }

 private:
  Secret<Block> delta_;
  Secret<SharedBit> one_;
};

// Stands in for many MACs: the XOR of their hashes, each under a tweak of its own (Guo, Katz, Wang, Yu 2020). Whoever
// opens one share wrongly must guess the hash of a MAC that it does not have.
class MacAccumulator {
 public:
  static constexpr std::uint64_t kBytes = sizeof(std::uint64_t);

  // With `delta`, the accumulator is given keys, and is told the shares only at the end. It then holds eight bytes for
  // each of the `count` keys.
  explicit MacAccumulator(StreamId stream, const Block* delta = nullptr, std::uint64_t count = 0);

  void Add(const Block& mac) {
    piece_[waiting_++] = mac;
    if (waiting_ == piece_.size()) HashPiece();
  }

  // Nothing can be added after Send or Expect.
  void Send(Channel& peer);
  void Expect(Channel& peer, Guard& guard, std::string_view otherwise, const Bits& shares = Bits());

 private:
  void HashPiece();

  const OtHash hash_;
  const Block* const delta_;
  SecretArray<Block> piece_;
  std::size_t waiting_ = 0;
  std::uint64_t hashed_ = 0;
  std::uint64_t sum_ = 0;
  SecretVector<std::uint64_t> changes_;  // What each share adds to the sum if it is 1.
};

// The MACs of the shares that the two sides have opened to each other.
class Openings {
 public:
  Openings(StreamIds& streams, std::uint64_t labels, bool leads);

  void Sent(const Block& mac) { sent_.Add(mac); }
  void Received(const Block& mac) { received_.Add(mac); }

  void Prove(Channel& peer) { sent_.Send(peer); }
  void Check(Channel& peer, Guard& guard) { received_.Expect(peer, guard, "it altered a share that it opened"); }

 private:
  Openings(std::array<StreamId, 2> streams, bool leads)
      : sent_(std::move(streams.at(leads ? 0 : 1))), received_(std::move(streams.at(leads ? 1 : 0))) {}

  MacAccumulator sent_;
  MacAccumulator received_;
};

}  // namespace duet
