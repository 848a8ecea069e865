// Ordered bytes to and from the peer. Every call either completes or throws LinkLost.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/base/bytes.h"

namespace duet {

struct Traffic {
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t flights = 0;  // Runs of bytes in one direction. An exchange or a stream is one.

  std::uint64_t round_trips() const { return DivideRoundingUp(flights, 2); }
  Traffic& operator+=(const Traffic& later) {
    bytes_sent += later.bytes_sent;
    bytes_received += later.bytes_received;
    flights += later.flights;
    return *this;
  }
};

class Channel {
 public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  // May hold the bytes back until the next Flush, Receive or Exchange. Blocks while the peer is not reading.
  void Send(Bytes bytes);
  void Receive(MutableBytes bytes);
  // These send and receive at once, so both sides may call them with any amount.
  void Exchange(Bytes out, MutableBytes in);
  // Each function is called again when the bytes that it last returned have been taken or filled, until it returns
  // none. Neither direction waits for the other.
  void Stream(const std::function<Bytes()>& next_out, const std::function<MutableBytes()>& next_in);
  virtual void Flush() = 0;

  // The step that the others are made of. It shortens both spans by what it moves, and returns once it has used up one
  // that was not empty. While it waits, it sends what was held back.
  virtual void WriteOrRead(Bytes& out, MutableBytes& in) = 0;

  // This channel, for a few bytes that others are waiting on: it does not pause or slow them.
  virtual Channel& Urgent() { return *this; }

  // Between these two calls is a check that must not be left unfinished, so a cancellation waits a while for it.
  virtual void BeginCheck() noexcept {}
  virtual void EndCheck() noexcept {}

  // What has passed since the last call.
  Traffic TakeTraffic();

 protected:
  // Returns once all that is held back and all of `out` have left, and `in` is full. It is not counted as traffic.
  void WriteAndRead(Bytes out, MutableBytes in);

 private:
  enum class Direction : std::uint8_t { kNone, kOut, kIn };

  virtual void Write(Bytes bytes) = 0;

  void Turn(Direction direction);

  Traffic traffic_;
  Direction direction_ = Direction::kNone;
};

}  // namespace duet
