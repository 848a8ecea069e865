// The link while it is up: one control connection, and the lanes that prove that they belong to it. Thread-safe.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/link/lane.h"
#include "daemon/link/session_keys.h"
#include "engine/base/mutex.h"

namespace duet {

class Session {
 public:
  Session(const TlsContext& tls, PeerConfig peer, LinkConfig config, PeerMetrics& metrics, Greeted control);

  // The side with the lower fingerprint leads: it alone starts tasks.
  bool leads() const { return own_fingerprint_ < peer_fingerprint_; }
  std::size_t lane_count() const { return lane_count_; }
  // The fingerprints that the session began with.
  const std::string& own_fingerprint() const { return own_fingerprint_; }
  const std::string& peer_fingerprint() const { return peer_fingerprint_; }

  // Tells the peer these pins and this side's keys, or ends the session if the peer has proved no pinned key.
  void SetPins(const std::vector<std::string>& fingerprints);
  bool PeerPins(const std::string& fingerprint);

  // Queues a message. After the session's end, it is dropped.
  void Send(const wire::Control& message);

  // Connects lane `index` anew: by dialling, if this side dialled the control connection, and else by waiting for the
  // peer to. Returns null once the session has ended.
  std::shared_ptr<Lane> OpenLane(std::size_t index);
  // Takes a lane that the peer dialled, in place of any with its number. Returns false if it belongs elsewhere.
  bool AdoptLane(Greeted& greeted);

  // Ends the session and breaks its lanes. The first reason stands, and the peer is told it if it can be.
  void Close(const std::string& reason);

  // Runs the control connection on the calling thread until the session ends, and returns why it did.
  std::string Serve(const std::function<void(const wire::Control&)>& on_message);

 private:
  struct LaneSlot {
    std::shared_ptr<Lane> arrived;  // Until OpenLane takes it.
    std::weak_ptr<Lane> current;
  };

  void Converse(const std::function<void(const wire::Control&)>& on_message);
  // Returns whether the session has been closed.
  bool WriteQueued();
  std::vector<std::string> TrustedKeys();
  void CloseUnlessTrusted();
  void DialLane(std::size_t index);
  void Install(std::size_t index, std::unique_ptr<Connection> connection);

  const TlsContext& tls_;
  const PeerConfig peer_;
  const LinkConfig config_;
  PeerMetrics& metrics_;
  const std::unique_ptr<Connection> control_;
  const std::string own_fingerprint_;
  const std::string peer_fingerprint_;
  const std::string id_;
  const Digest lane_key_;
  const std::size_t lane_count_;
  Event queued_;
  Event closed_;

  Mutex mutex_;
  std::condition_variable changed_;
  SessionKeys keys_ ABSL_GUARDED_BY(mutex_);
  std::string outbox_ ABSL_GUARDED_BY(mutex_);
  std::vector<LaneSlot> slots_ ABSL_GUARDED_BY(mutex_);
  std::optional<std::string> close_reason_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace duet
