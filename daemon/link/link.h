// Keeps one peer connected: dials it or takes its calls, settles on one control connection for a session, and starts
// again when that session ends. Thread-safe.
#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <string>
#include <thread>

#include "daemon/link/session.h"
#include "engine/base/mutex.h"

namespace duet {

// Called on the control thread, in order. Only OnDown may wait.
class LinkHandler {
 public:
  virtual ~LinkHandler() = default;

  virtual void OnUp(std::shared_ptr<Session> session) = 0;
  // Throws to end the session.
  virtual void OnMessage(const wire::Control& message) = 0;
  // The session has lost its connections, and waits for new ones.
  virtual void OnPause() {}
  // Returns once nothing uses the session. No new one starts before then.
  virtual void OnDown(const std::string& reason) = 0;
};

class Link {
 public:
  Link(const TlsContext& tls, PeerConfig peer, LinkConfig config, PeerMetrics& metrics, LinkHandler& handler);
  ~Link();

  // The session goes on while the peer has proved a key that is pinned. It is told of this side's keys, and moves to a
  // new address. Other changes apply to the next one.
  void Reconfigure(PeerConfig peer, LinkConfig config);

  // Takes a connection that the listener accepted, whose key this peer pins, and its first frame.
  void Accept(std::unique_ptr<Connection> connection, const std::string& frame);

  // Says goodbye, and returns once the handler has been told.
  void Stop(const std::string& reason);

  PeerConfig peer() const;
  DownReason down_reason() const;
  // Whether the link is up and the peer has said that it pins this fingerprint.
  bool PeerPins(const std::string& fingerprint) const;
  // A caller whose key no peer pins may be this one, if the link is down and this side does not dial.
  void NoteStranger(const std::string& reason);

 private:
  // A control connection that may become the session's.
  struct Candidate {
    Greeted greeted;
    LinkConfig config;  // As it was when we said hello.
    Clock::time_point deadline;
  };

  void KeepDialling();
  void KeepServing();
  std::shared_ptr<Session> Choose();
  // Whether to use this candidate. Throws to drop it.
  bool Settle(Candidate& candidate) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Offer(Greeted greeted, const LinkConfig& config);
  void NoteFailure(const std::exception& cause);

  const TlsContext& tls_;
  PeerMetrics& metrics_;
  LinkHandler& handler_;
  Event offered_;
  Event stop_;

  mutable Mutex mutex_;
  std::condition_variable changed_;
  PeerConfig peer_ ABSL_GUARDED_BY(mutex_);
  LinkConfig config_ ABSL_GUARDED_BY(mutex_);
  std::list<Candidate> candidates_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<Session> session_ ABSL_GUARDED_BY(mutex_);
  DownReason down_reason_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  std::thread dialler_;
  std::thread control_;
};

}  // namespace duet
