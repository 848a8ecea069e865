// The link while it is up: a control stream, and the lanes that belong to it. Thread-safe.
//
// A session outlives its connections. When the control stream loses its own, the session pauses: all connections are
// dropped, tasks wait, and the side that dialled the first connection dials again. It ends if it stays paused for
// link.resume_timeout, if the peer no longer has it, or at once if its lanes have nothing to lose.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/link/lane_set.h"
#include "daemon/link/session_keys.h"
#include "engine/base/mutex.h"
#include "engine/runtime/shard_lanes.h"

namespace duet {

// Long jobs have these beyond link.lanes, on which to overtake much longer ones.
inline constexpr std::size_t kOvertakingLanes = 2;

// And these, for their shards. With the fewest lanes there are none.
inline std::size_t ShardLanesFor(std::size_t lanes) { return lanes > kMinLanes ? std::min(lanes, kMostShards) : 0; }

class Session {
 public:
  struct Events {
    std::function<void(const wire::Control&)> on_message;  // Throws to end the session.
    std::function<void()> on_pause;
  };

  Session(const TlsContext& tls, const PeerConfig& peer, LinkConfig config, PeerMetrics& metrics, Greeted control);

  // The side with the lower fingerprint leads: it alone starts tasks.
  bool leads() const { return own_fingerprint_ < peer_fingerprint_; }
  // As the two configurations agree, and so without the lanes for overtaking and for shards; and with those.
  std::size_t lane_count() const { return lane_count_; }
  std::size_t all_lanes() const { return lanes_.size(); }
  // The fingerprints that the session began with.
  const std::string& own_fingerprint() const { return own_fingerprint_; }
  const std::string& peer_fingerprint() const { return peer_fingerprint_; }

  // Tells the peer the pins and this side's keys, or ends the session if the peer has proved no pinned key. If this
  // side dials and the address is a new one, the session moves there.
  void Reconfigure(const PeerConfig& peer);
  bool PeerPins(const std::string& fingerprint);

  // Jobs can run. From now on the peer's gauge shows it as up, but for pauses.
  void NoteReady();
  bool ready() const { return ready_; }
  // Nothing unless the session is paused.
  std::optional<DownReason> pause() const;
  bool closed() const { return closed_.Wait(Milliseconds(0)); }

  // Queues a message. After the session's end, it is dropped.
  void Send(const wire::Control& message);

  // Waits for lane `index`, or for its successor if it has been closed. Returns null once the session has ended.
  std::shared_ptr<Lane> OpenLane(std::size_t index) { return lanes_.Open(index); }
  // Takes a connection that the peer dialled for one of the streams. Returns false if it belongs to none.
  bool Adopt(Greeted& greeted);

  // Ends the session and breaks its lanes. The first reason stands, and the peer is told it if it can be.
  void Close(const std::string& reason);

  // Runs the control stream on the calling thread until the session ends, and returns why it did.
  std::string Serve(const Events& events);

 private:
  void Converse(const Events& events);
  // Returns how many there were.
  int ReadMessages(const Events& events);
  void SendHeartbeat();
  // Returns whether the session has been closed.
  bool WriteQueued();
  // Throws if the session is not to wait any longer.
  void StayPaused(const Events& events);
  void EndPause();
  void ShowInGauge() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Each runs on a thread of its own, if this side dials.
  void KeepControlConnected();
  void KeepLaneConnected(std::size_t index);
  // Calls `dial` whenever `is_needed`, with growing pauses while that throws, until the session ends.
  void KeepDialling(const std::function<bool()>& is_needed, const std::function<void(const PeerConfig&)>& dial);
  void Dial(ResumableStream& stream, wire::Hello hello, const PeerConfig& peer);

  std::vector<std::string> TrustedKeys();
  void CloseUnlessTrusted();

  const TlsContext& tls_;
  const std::string peer_name_;
  const LinkConfig config_;
  PeerMetrics& metrics_;
  const bool dials_;
  const std::string own_fingerprint_;
  const std::string peer_fingerprint_;
  const std::string id_;
  const Digest key_;
  const std::shared_ptr<Event> attention_ = std::make_shared<Event>();  // A stream has news for the peer.
  ResumableStream control_{attention_};
  const std::size_t lane_count_;
  LaneSet lanes_;
  Event queued_;
  Event closed_;
  std::atomic<bool> ready_ = false;

  // Used by the control thread alone.
  Clock::time_point last_heartbeat_ = Clock::now();
  Clock::time_point paused_at_;

  mutable Mutex mutex_;
  std::condition_variable changed_;
  PeerConfig peer_ ABSL_GUARDED_BY(mutex_);
  SessionKeys keys_ ABSL_GUARDED_BY(mutex_);
  std::string outbox_ ABSL_GUARDED_BY(mutex_);
  std::optional<DownReason> pause_ ABSL_GUARDED_BY(mutex_);
  std::optional<std::string> close_reason_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace duet
