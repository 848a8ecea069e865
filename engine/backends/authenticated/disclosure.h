// Output bits that one side authenticates to the other as they come, and sends only when every check has passed.
#pragma once

#include <utility>

#include "engine/correlations/shared_bits.h"

namespace duet {

class Disclosure {
 public:
  // The receiver gives its `delta`, and the sender null.
  Disclosure(StreamId stream, const Block* delta, std::uint64_t count)
      : accumulator_(std::move(stream), delta, count), bits_(count) {}

  static constexpr std::uint64_t BytesFor(std::uint64_t count) {
    return count > 0 ? Bits::BytesFor(count) + MacAccumulator::kBytes : 0;
  }

  // The sender's MAC or label, whose lowest bit is the bit, or the receiver's key or label for 0.
  void Add(const Block& block) {
    bits_.Put(BitOf(block, 0));
    accumulator_.Add(block);
  }

  void Send(Channel& peer) {
    if (bits_.size() == 0) return;
    peer.Send(bits_.bytes());
    accumulator_.Send(peer);
  }

  const Bits& Receive(Channel& peer, Guard& guard) {
    peer.Receive(bits_.bytes());
    if (bits_.size() > 0) accumulator_.Expect(peer, guard, "it forged an output", bits_);
    return bits_;
  }

 private:
  MacAccumulator accumulator_;
  Bits bits_;
};

}  // namespace duet
