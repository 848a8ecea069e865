// A session's lanes, and their part of its heartbeats. Thread-safe.
//
// A lane that either side closes is followed, under the same index, by one of the next generation. Heartbeats tell the
// peer each lane's generation, acknowledge its bytes, and say what its task is doing. From those, this side tells a
// peer that computes from a connection that has gone silent, and both from a task that is stuck.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <vector>

#include "daemon/link/lane.h"
#include "engine/base/mutex.h"

namespace duet {

Digest LaneId(const Digest& session_key, std::size_t index, std::uint64_t generation);

class LaneSet {
 public:
  struct Current {
    std::shared_ptr<Lane> lane;
    std::uint64_t generation = 0;
  };

  LaneSet(std::size_t count, const Digest& session_key, LinkConfig config, std::shared_ptr<Event> attention);

  std::size_t size() const { return size_; }
  // Returns the lane once it has a connection, or null once the set is closed.
  std::shared_ptr<Lane> Open(std::size_t index);
  Current At(std::size_t index);
  // The peer has reached this generation. Returns null if this side is past it.
  std::shared_ptr<Lane> AtGeneration(std::size_t index, std::uint64_t generation);

  void Report(wire::Heartbeat& heartbeat);
  // `elapsed` is the time since the last one, without any for which the link was down. Throws PeerMisbehaved.
  void Hear(const wire::Heartbeat& heartbeat, Clock::duration elapsed);
  // Sends what the lanes have to send again, which their own threads may be too busy or too idle to do. Returns what
  // to wait on before the next call.
  std::vector<ResumableStream::Watch> CatchUp();

  void Disconnect(const std::string& reason);
  bool IsAtRest();
  void Close();

 private:
  struct Slot {
    Current current;
    std::weak_ptr<Lane> opened;  // It may be of an earlier generation.
    std::chrono::nanoseconds task_cpu_time{};
    std::uint64_t moved = 0;  // A sum of both sides' counts of bytes.
    // Since `moved` last changed, or the peer last computed, the lane has waited this long:
    Clock::duration stalled{};  // for a peer that sends nothing,
    Clock::duration cut_off{};  // for the network,
    Clock::duration silent{};   // and on its present connection, for bytes that the peer has sent.
  };

  // Replaces a lane that this side has closed.
  Slot& SlotAt(std::size_t index) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void MoveOn(std::size_t index, std::uint64_t generation) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Slot& FollowPeer(std::size_t index, std::uint64_t generation) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Returns whether the lane makes progress, or waits only for the network.
  bool CheckProgress(Slot& slot, const wire::LaneState& peers, Clock::duration elapsed) const;

  const std::size_t size_;
  const Digest session_key_;
  const LinkConfig config_;
  const std::shared_ptr<Event> attention_;

  Mutex mutex_;
  std::condition_variable changed_;
  std::vector<Slot> slots_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace duet
