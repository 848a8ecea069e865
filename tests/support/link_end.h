// One end of a real link, with nothing behind it.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "daemon/link/link.h"
#include "daemon/link/listener.h"

namespace duet {

class LinkEnd final : private LinkHandler {
 public:
  // It dials if the peer has an address, and takes calls if it is given a socket.
  LinkEnd(const Identity& identity, const PeerConfig& peer, const LinkConfig& config, Descriptor socket = Descriptor())
      : tls_(identity), link_(tls_, peer, config, metrics_, *this) {
    if (!socket) return;
    const auto admit = [this](std::unique_ptr<Connection>& connection, const std::string& /*host*/) {
      if (std::string frame; connection->ReadFrame(frame)) link_.Accept(std::move(connection), frame);
    };
    listener_ = std::make_unique<Listener>(std::move(socket),
                                           Listener::Port{"the port", tls_, registry_.refused_connections(), admit});
  }

  std::shared_ptr<Session> AwaitSession() {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, kPatience, [&] { return session_ != nullptr; })) throw LinkLost("no session began");
    return session_;
  }

  // Why the first session ended.
  std::string AwaitGoodbye() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kPatience, [&] { return !goodbye_.empty(); });
    return goodbye_;
  }

 private:
  static constexpr std::chrono::seconds kPatience{30};

  void OnUp(std::shared_ptr<Session> session) override {
    const std::lock_guard lock(mutex_);
    session_ = std::move(session);
    changed_.notify_all();
  }
  void OnMessage(const wire::Control& /*message*/) override {}
  void OnDown(const std::string& reason) override {
    const std::lock_guard lock(mutex_);
    if (goodbye_.empty()) goodbye_ = reason;
    changed_.notify_all();
  }

  TlsContext tls_;
  Metrics registry_;
  PeerMetrics metrics_{registry_, "peer"};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Session> session_;
  std::string goodbye_;
  Link link_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace duet
