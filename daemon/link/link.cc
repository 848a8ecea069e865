#include "daemon/link/link.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "daemon/telemetry/log.h"
#include "engine/base/errors.h"

namespace duet {
namespace {

constexpr Milliseconds kFirstRedial(25);
constexpr Milliseconds kLastRedial(1000);
constexpr std::size_t kMaxCandidates = 4;

DownReason BeforeAnyAttempt(const PeerConfig& peer) {
  return {LinkDownReason::kWaiting,
          peer.address ? "dialling " + peer.address->ToString() : "waiting for the peer to dial"};
}

wire::Hello ControlHello(const LinkConfig& config) {
  wire::Hello hello = NewHello();
  hello.set_lanes(config.lanes);
  return hello;
}

}  // namespace

Link::Link(const TlsContext& tls, PeerConfig peer, LinkConfig config, PeerMetrics& metrics, LinkHandler& handler)
    : tls_(tls),
      metrics_(metrics),
      handler_(handler),
      peer_(std::move(peer)),
      config_(std::move(config)),
      down_reason_(BeforeAnyAttempt(peer_)),
      dialler_([this] { KeepDialling(); }),
      control_([this] { KeepServing(); }) {}

Link::~Link() { Stop("the daemon is stopping"); }

void Link::Reconfigure(PeerConfig peer, LinkConfig config) {
  const Lock lock(mutex_);
  peer_ = std::move(peer);
  config_ = std::move(config);
  if (!session_) down_reason_ = BeforeAnyAttempt(peer_);
  if (session_) session_->Reconfigure(peer_);
  changed_.notify_all();
}

void Link::Accept(std::unique_ptr<Connection> connection, const std::string& frame) {
  Greeted greeted{.fingerprint = connection->PeerFingerprint()};
  greeted.connection = std::move(connection);
  greeted.connection->LimitReceiving(std::nullopt);
  ParseFrame(frame, greeted.hello);
  try {
    CheckHello(greeted.hello);
  } catch (const LinkDownError& error) {
    NoteFailure(error);
    if (error.cause() == LinkDownReason::kWrongVersion) Refuse(*greeted.connection, "wrong version");
    return;
  }

  Lock lock(mutex_);
  const std::shared_ptr<Session> session = session_;
  const LinkConfig config = config_;
  lock.Release();
  if (!greeted.hello.session_id().empty()) {
    if (!session || !session->Adopt(greeted)) Refuse(*greeted.connection, "that session is not in use");
    return;
  }
  // A peer that begins anew no longer has the session that this side waits to resume.
  if (session && session->pause()) session->Close("the peer restarted, or stopped waiting for the link");
  if (session && !session->closed()) {
    Refuse(*greeted.connection, "an earlier connection with this key is still up");
  } else {
    greeted.connection->WriteFrame(ControlHello(config));
    greeted.connection->Flush();
    Offer(std::move(greeted), config);
  }
}

void Link::Stop(const std::string& reason) {
  {
    const Lock lock(mutex_);
    if (std::exchange(stopping_, true)) return;
    stop_.Set();
    if (session_) session_->Close(reason);
    offered_.Set();
    changed_.notify_all();
  }
  dialler_.join();
  control_.join();
}

PeerConfig Link::peer() const {
  const Lock lock(mutex_);
  return peer_;
}

DownReason Link::down_reason() const {
  const Lock lock(mutex_);
  return session_ ? session_->pause().value_or(down_reason_) : down_reason_;
}

bool Link::PeerPins(const std::string& fingerprint) const {
  const Lock lock(mutex_);
  return session_ && session_->PeerPins(fingerprint);
}

void Link::NoteStranger(const std::string& reason) {
  const Lock lock(mutex_);
  if (!session_ && !peer_.address) down_reason_ = {LinkDownReason::kWrongFingerprint, reason};
}

void Link::KeepDialling() {
  Milliseconds pause(0);
  while (!stop_.Wait(pause)) {
    Lock lock(mutex_);
    const Clock::time_point idle_from = Clock::now();
    changed_.wait(lock, [&] {
      mutex_.AssumeHeld();
      return stopping_ || (peer_.address && !session_ && candidates_.empty());
    });
    if (stopping_) return;
    const PeerConfig peer = peer_;
    const LinkConfig config = config_;
    lock.Release();
    // Only a session that lasted earns a quick redial.
    pause = Clock::now() - idle_from > kLastRedial ? kFirstRedial : std::clamp(2 * pause, kFirstRedial, kLastRedial);
    try {
      Offer(Dial(tls_, peer, ControlHello(config), {Clock::now() + config.peer_timeout, stop_}), config);
    } catch (const std::exception& exception) {
      NoteFailure(exception);
    }
  }
}

void Link::KeepServing() {
  while (const std::shared_ptr<Session> session = Choose()) {
    const std::string name = peer().name;
    LogPeer(Severity::kInfo, name, "link up with {} lanes; {} leads", session->lane_count(),
            session->leads() ? "this side" : "the peer");
    handler_.OnUp(session);
    const std::string reason =
        session->Serve({.on_message = [&](const wire::Control& message) { handler_.OnMessage(message); },
                        .on_pause = [&] { handler_.OnPause(); }});
    LogPeer(stop_.Wait(Milliseconds(0)) ? Severity::kInfo : Severity::kWarning, name, "link down: {}", reason);
    {
      const Lock lock(mutex_);
      session_.reset();
      down_reason_ = {LinkDownReason::kLost, reason};
      changed_.notify_all();
    }
    handler_.OnDown(reason);
  }
}

// Returns null when the link is stopping.
std::shared_ptr<Session> Link::Choose() {
  for (;;) {
    std::vector<pollfd> entries = {offered_.poll_entry()};
    Clock::time_point deadline = kNever;
    {
      const Lock lock(mutex_);
      if (stopping_) return nullptr;
      offered_.Clear();
      for (auto candidate = candidates_.begin(); candidate != candidates_.end();) {
        try {
          if (Settle(*candidate)) {
            session_ =
                std::make_shared<Session>(tls_, peer_, candidate->config, metrics_, std::move(candidate->greeted));
            candidates_.clear();
            down_reason_ = {LinkDownReason::kWaiting, "connected, and agreeing on keys and pools"};
            return session_;
          }
          entries.push_back(candidate->greeted.connection->PollEntry(true));
          deadline = std::min(deadline, candidate->deadline);
          ++candidate;
        } catch (const std::exception& exception) {
          down_reason_ = {LinkDownReason::kLost, exception.what()};
          candidate = candidates_.erase(candidate);
          changed_.notify_all();
        }
      }
    }
    Poll(entries, deadline);
  }
}

// When both sides dial at once there are two candidates. The leader takes the first, and says so on it.
bool Link::Settle(Candidate& candidate) const {
  Connection& connection = *candidate.greeted.connection;
  const std::string& theirs = candidate.greeted.fingerprint;
  if (!peer_.Pins(theirs)) throw Refused("the peer's key is no longer pinned");
  wire::Control message;
  if (connection.OwnFingerprint() < theirs) {
    message.mutable_chosen();
    connection.WriteFrame(message);
    connection.Flush();
    return true;
  }
  connection.Flush();
  std::string body;
  if (!connection.ReadFrame(body)) {
    if (Clock::now() >= candidate.deadline) throw LinkLost("the peer did not take up the connection");
    return false;
  }
  ParseFrame(body, message);
  if (!message.has_chosen()) throw PeerMisbehaved("the peer spoke on a connection that it had not chosen");
  return true;
}

void Link::Offer(Greeted greeted, const LinkConfig& config) {
  const Lock lock(mutex_);
  if ((session_ && !session_->closed()) || candidates_.size() == kMaxCandidates) return;
  candidates_.push_back({std::move(greeted), config, Clock::now() + config.peer_timeout});
  offered_.Set();
}

void Link::NoteFailure(const std::exception& cause) {
  const std::string reason = cause.what();
  const Lock lock(mutex_);
  if (session_ || stopping_ || std::exchange(down_reason_, {LinkDownReasonOf(cause), reason}).text == reason) return;
  LogPeer(Severity::kWarning, peer_.name, "{}", reason);
}

}  // namespace duet
