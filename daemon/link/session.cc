#include "daemon/link/session.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "daemon/link/resumption.h"
#include "daemon/telemetry/log.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr Milliseconds kHeartbeatInterval(500);
constexpr Milliseconds kFirstRetry(10);
constexpr Milliseconds kLastRetry(1000);
// Room for the announcements of every job that may wait.
constexpr std::size_t kMostUnacknowledgedControl = 256 * kMiB;
// Between turns of sending, so that a talkative peer does not starve our heartbeats.
constexpr int kFramesPerTurn = 256;

}  // namespace

Session::Session(const TlsContext& tls, const PeerConfig& peer, LinkConfig config, PeerMetrics& metrics,
                 Greeted control)
    : tls_(tls),
      peer_name_(peer.name),
      config_(std::move(config)),
      metrics_(metrics),
      dials_(control.connection->role() == Connection::Role::kDialler),
      own_fingerprint_(control.connection->OwnFingerprint()),
      peer_fingerprint_(std::move(control.fingerprint)),
      id_(AsText(control.connection->Exporter())),
      key_(SessionKey(*control.connection)),
      lane_count_(std::clamp(control.hello.lanes(), kMinLanes, config_.lanes)),
      lanes_(lane_count_ + kOvertakingLanes + ShardLanesFor(lane_count_), key_, config_, attention_),
      peer_(peer),
      keys_(id_, own_fingerprint_, peer_fingerprint_) {
  control.connection->CountTrafficIn(metrics_);
  control_.Detach(1);
  control_.Attach(std::move(control.connection), 0);
  Reconfigure(peer);
}

void Session::Reconfigure(const PeerConfig& peer) {
  wire::Control message;
  Lock lock(mutex_);
  const bool has_moved = dials_ && peer.address && peer.address != peer_.address;
  peer_ = peer;
  keys_.set_pins(peer.fingerprints);
  *message.mutable_identities() = keys_.Prove(tls_.identities());
  lock.Release();
  CloseUnlessTrusted();
  Send(message);
  if (has_moved && !closed()) control_.Disconnect("the peer's address has changed");
}

bool Session::PeerPins(const std::string& fingerprint) {
  const Lock lock(mutex_);
  return keys_.PeerPins(fingerprint);
}

std::vector<std::string> Session::TrustedKeys() {
  const Lock lock(mutex_);
  return keys_.Trusted();
}

void Session::CloseUnlessTrusted() {
  if (TrustedKeys().empty()) Close("the key in use is no longer pinned");
}

void Session::NoteReady() {
  const Lock lock(mutex_);
  ready_ = true;
  if (!close_reason_) ShowInGauge();
}

std::optional<DownReason> Session::pause() const {
  const Lock lock(mutex_);
  return pause_;
}

void Session::ShowInGauge() { metrics_.up.Set(ready_ && !pause_ && !close_reason_ ? 1 : 0); }

void Session::Send(const wire::Control& message) {
  const Lock lock(mutex_);
  if (close_reason_) return;
  outbox_ += Frame(message);
  queued_.Set();
}

// The peer can prove a new identity key only on the control stream, so that stream resumes with any key that is pinned.
bool Session::Adopt(Greeted& greeted) {
  const wire::Hello& hello = greeted.hello;
  if (dials_ || closed() || hello.session_id() != id_ || !ProvesSession(key_, greeted)) return false;
  try {
    std::shared_ptr<Lane> lane;
    if (!hello.resumes_control()) {
      if (std::ranges::count(TrustedKeys(), greeted.fingerprint) == 0 || hello.lane() >= lanes_.size()) return false;
      lane = lanes_.AtGeneration(hello.lane(), hello.generation());
      if (!lane) return false;
    }
    AcceptStream(lane ? lane->stream() : control_, greeted, key_, metrics_);
  } catch (const PeerMisbehaved& error) {
    Close(error.what());
  }
  return true;
}

void Session::Close(const std::string& reason) {
  const Lock lock(mutex_);
  if (close_reason_) return;
  close_reason_ = reason;
  wire::Control goodbye;
  goodbye.mutable_goodbye()->set_reason(Printable(reason, kKiB));
  outbox_ += Frame(goodbye);
  ShowInGauge();
  lanes_.Close();
  closed_.Set();
  queued_.Set();
  changed_.notify_all();
}

std::string Session::Serve(const Events& events) {
  std::vector<std::jthread> diallers;
  try {
    if (dials_) diallers.emplace_back([this] { KeepControlConnected(); });
    for (std::size_t index = 0; dials_ && index < lanes_.size(); ++index)
      diallers.emplace_back([this, index] { KeepLaneConnected(index); });
    Converse(events);
  } catch (const std::exception& exception) {
    Close(exception.what());
    WriteQueued();
  }
  control_.Close("the session has ended");
  const Lock lock(mutex_);
  return close_reason_.value_or("");
}

void Session::Converse(const Events& events) {
  Clock::time_point last_heard = Clock::now();
  Clock::time_point next_beat = last_heard;
  for (std::uint64_t connection = 0;;) {
    // A goodbye may still be unread on a connection that is lost.
    const bool connected = control_.connected();
    const int frames = ReadMessages(events);
    const Clock::time_point now = Clock::now();
    const std::uint64_t earlier = std::exchange(connection, control_.connection_number());
    if (earlier != connection || frames > 0 || !connected) last_heard = now;
    if (connected && frames > 0) EndPause();
    if (frames < kFramesPerTurn && (!connected || pause())) StayPaused(events);
    if (now - last_heard > config_.peer_timeout) {
      control_.Disconnect(
          fmt::format("no heartbeat came from the other end for {}", FormatDuration(config_.peer_timeout)));
    }
    if (now >= next_beat) {
      if (connected) SendHeartbeat();
      next_beat = now + kHeartbeatInterval;
    }
    if (WriteQueued()) return;
    if (std::max(control_.unacknowledged(), control_.unsent()) > kMostUnacknowledgedControl)
      throw PeerMisbehaved("the peer does not read the control connection");

    std::vector<ResumableStream::Watch> watches = lanes_.CatchUp();
    watches.push_back(control_.WatchFor(true));
    std::vector<pollfd> entries = {queued_.poll_entry(), attention_->poll_entry()};
    for (const ResumableStream::Watch& watch : watches) entries.push_back(watch.entries[0]);
    Poll(entries, frames < kFramesPerTurn ? next_beat : now);
    if (entries[0].revents != 0) queued_.Clear();
    if (entries[1].revents != 0) {
      attention_->Clear();
      next_beat = now;
      const Lock lock(mutex_);
      changed_.notify_all();
    }
  }
}

int Session::ReadMessages(const Events& events) {
  std::string body;
  wire::Control message;
  int frames = 0;
  for (; frames < kFramesPerTurn && control_.ReadFrame(body); ++frames) {
    ParseFrame(body, message);
    if (message.has_goodbye())
      throw LinkLost("the peer closed the link: {}", Printable(message.goodbye().reason(), kKiB));
    if (message.has_identities()) {
      Lock lock(mutex_);
      keys_.Hear(message.identities());
      lock.Release();
      CloseUnlessTrusted();
    } else if (message.has_heartbeat()) {
      const Clock::time_point before = std::exchange(last_heartbeat_, Clock::now());
      control_.Acknowledge(message.heartbeat().received());
      control_.FreeSpareMemory();
      lanes_.Hear(message.heartbeat(), std::min<Clock::duration>(last_heartbeat_ - before, 2 * kHeartbeatInterval));
    } else {
      events.on_message(message);
    }
  }
  return frames;
}

void Session::SendHeartbeat() {
  wire::Control message;
  message.mutable_heartbeat()->set_received(control_.received());
  lanes_.Report(*message.mutable_heartbeat());
  Send(message);
}

bool Session::WriteQueued() {
  Lock lock(mutex_);
  const std::string frames = std::exchange(outbox_, {});
  const bool closed = close_reason_.has_value();
  lock.Release();
  control_.Write(AsBytes(frames));
  control_.Flush();
  return closed;
}

void Session::StayPaused(const Events& events) {
  const bool is_new = !pause();
  const std::string reason = control_.reason();
  if (is_new) {
    paused_at_ = Clock::now();
    lanes_.Disconnect(reason);
  }
  if (lanes_.IsAtRest()) throw LinkLost("{}", reason);
  const std::string patience = FormatDuration(config_.resume_timeout);
  if (Clock::now() - paused_at_ >= config_.resume_timeout)
    throw LinkLost("{}, and the link did not come back within {}", reason, patience);
  if (!is_new) return;
  LogPeer(Severity::kWarning, peer_name_, "link down: {}; running jobs wait for it for up to {}", reason, patience);
  {
    const Lock lock(mutex_);
    pause_ = {LinkDownReason::kLost, reason};
    ShowInGauge();
    changed_.notify_all();
  }
  events.on_pause();
}

void Session::EndPause() {
  const Lock lock(mutex_);
  if (!std::exchange(pause_, std::nullopt)) return;
  ShowInGauge();
  changed_.notify_all();
  LogPeer(Severity::kInfo, peer_name_, "link up again after {:.1f} s; running jobs go on",
          std::chrono::duration<double>(Clock::now() - paused_at_).count());
}

void Session::KeepControlConnected() {
  wire::Hello hello = NewHello();
  hello.set_resumes_control(true);
  const auto is_needed = [&] {
    mutex_.AssumeHeld();
    return pause_ && !control_.connected();
  };
  KeepDialling(is_needed, [&](const PeerConfig& peer) {
    try {
      Dial(control_, hello, peer);
    } catch (const LinkDownError& error) {
      if (error.is_peers_refusal()) Close(fmt::format("the link could not be resumed: {}", error.what()));
      const Lock lock(mutex_);
      if (pause_) pause_ = {error.cause(), error.what()};
      throw;
    }
  });
}

// Once the session is ready, a lane that gets no connection holds up only its own task.
void Session::KeepLaneConnected(std::size_t index) {
  const Clock::time_point give_up = Clock::now() + config_.stall_timeout;
  const auto is_needed = [&] {
    mutex_.AssumeHeld();
    return !pause_ && control_.connected() && !lanes_.At(index).lane->stream().connected();
  };
  KeepDialling(is_needed, [&](PeerConfig peer) {
    const auto [lane, generation] = lanes_.At(index);
    if (lane->stream().connected()) return;
    wire::Hello hello = NewHello();
    hello.set_lane(index);
    hello.set_generation(generation);
    peer.fingerprints = TrustedKeys();
    try {
      Dial(lane->stream(), hello, peer);
    } catch (const LinkDownError& error) {
      if (!ready_ && Clock::now() > give_up) Close(fmt::format("a lane could not be connected: {}", error.what()));
      throw;
    }
  });
}

void Session::KeepDialling(const std::function<bool()>& is_needed, const std::function<void(const PeerConfig&)>& dial) {
  for (Milliseconds pause(0); !closed_.Wait(pause);) {
    Lock lock(mutex_);
    changed_.wait(lock, [&] {
      mutex_.AssumeHeld();
      return close_reason_ || is_needed();
    });
    if (close_reason_) return;
    const PeerConfig peer = peer_;
    lock.Release();
    pause = std::clamp(2 * pause, kFirstRetry, kLastRetry);
    try {
      dial(peer);
      pause = kFirstRetry;
    } catch (const PeerMisbehaved& error) {
      Close(error.what());
    } catch (const std::exception& exception) {
      LogPeer(Severity::kDebug, peer_name_, "{}", exception.what());
    }
  }
}

void Session::Dial(ResumableStream& stream, wire::Hello hello, const PeerConfig& peer) {
  hello.set_session_id(id_);
  DialStream(stream, std::move(hello), key_, tls_, peer, {Clock::now() + config_.peer_timeout, closed_}, metrics_);
}

}  // namespace duet
