#include "daemon/link/session.h"

#include <algorithm>
#include <array>
#include <utility>

#include "daemon/telemetry/log.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr Milliseconds kHeartbeatInterval(500);
constexpr Milliseconds kFirstLaneRetry(10);
constexpr Milliseconds kLastLaneRetry(1000);
// Room for the announcements of every job that may wait.
constexpr std::size_t kMaxUnsentControl = 256 * kMiB;
// Between turns of sending, so that a talkative peer does not starve our heartbeats.
constexpr int kFramesPerTurn = 256;

}  // namespace

Session::Session(const TlsContext& tls, PeerConfig peer, LinkConfig config, PeerMetrics& metrics, Greeted control)
    : tls_(tls),
      peer_(std::move(peer)),
      config_(std::move(config)),
      metrics_(metrics),
      control_(std::move(control.connection)),
      own_fingerprint_(control_->OwnFingerprint()),
      peer_fingerprint_(std::move(control.fingerprint)),
      id_(AsText(control_->Exporter())),
      lane_key_(LaneKey(*control_)),
      lane_count_(std::clamp(control.hello.lanes(), kMinLanes, config_.lanes)),
      keys_(id_, own_fingerprint_, peer_fingerprint_),
      slots_(lane_count_) {
  control_->CountTrafficIn(metrics_);
  SetPins(peer_.fingerprints);
}

void Session::SetPins(const std::vector<std::string>& fingerprints) {
  wire::Control message;
  {
    const Lock lock(mutex_);
    keys_.set_pins(fingerprints);
    *message.mutable_identities() = keys_.Prove(tls_.identities());
  }
  CloseUnlessTrusted();
  Send(message);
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

void Session::Send(const wire::Control& message) {
  const Lock lock(mutex_);
  if (close_reason_) return;
  outbox_ += Frame(message);
  queued_.Set();
}

std::shared_ptr<Lane> Session::OpenLane(std::size_t index) {
  if (control_->role() == Connection::Role::kDialler) DialLane(index);
  Lock lock(mutex_);
  LaneSlot& slot = slots_.at(index);
  changed_.wait(lock, [&] {
    mutex_.AssumeHeld();
    return close_reason_ || slot.arrived;
  });
  return close_reason_ ? nullptr : std::move(slot.arrived);
}

void Session::DialLane(std::size_t index) {
  wire::Hello hello = NewHello();
  hello.set_connection_id(id_);
  hello.set_lane(index);
  PeerConfig same_peer = peer_;
  const Clock::time_point give_up = Clock::now() + config_.stall_timeout;
  for (Milliseconds pause(0); !closed_.Wait(pause); pause = std::clamp(2 * pause, kFirstLaneRetry, kLastLaneRetry)) {
    try {
      same_peer.fingerprints = TrustedKeys();
      Install(index,
              Dial(tls_, same_peer, hello, {Clock::now() + config_.peer_timeout, closed_}, lane_key_).connection);
      return;
    } catch (const Error& error) {
      LogPeer(Severity::kDebug, peer_.name, "lane {}: {}", index, error.what());
      if (Clock::now() > give_up) Close(fmt::format("a lane could not be connected: {}", error.what()));
    }
  }
}

bool Session::AdoptLane(Greeted& greeted) {
  if (greeted.hello.connection_id() != id_ || std::ranges::count(TrustedKeys(), greeted.fingerprint) == 0 ||
      greeted.hello.lane() >= lane_count() || control_->role() != Connection::Role::kAcceptor ||
      !ProvesLane(lane_key_, greeted)) {
    return false;
  }
  wire::Hello answer = NewHello();
  ProveLane(lane_key_, *greeted.connection, answer);
  greeted.connection->WriteFrame(answer);
  greeted.connection->Flush();
  Install(greeted.hello.lane(), std::move(greeted.connection));
  return true;
}

void Session::Install(std::size_t index, std::unique_ptr<Connection> connection) {
  connection->CountTrafficIn(metrics_);
  const auto lane = std::make_shared<Lane>(std::move(connection), config_.stall_timeout);
  const Lock lock(mutex_);
  LaneSlot& slot = slots_.at(index);
  if (const auto old = slot.current.lock()) old->Interrupt();
  slot = {lane, lane};
  changed_.notify_all();
}

void Session::Close(const std::string& reason) {
  const Lock lock(mutex_);
  if (close_reason_) return;
  close_reason_ = reason;
  wire::Control goodbye;
  goodbye.mutable_goodbye()->set_reason(Printable(reason, kKiB));
  outbox_ += Frame(goodbye);
  for (const LaneSlot& slot : slots_) {
    if (const auto lane = slot.current.lock()) lane->Interrupt();
  }
  closed_.Set();
  queued_.Set();
  changed_.notify_all();
}

std::string Session::Serve(const std::function<void(const wire::Control&)>& on_message) {
  try {
    Converse(on_message);
  } catch (const std::exception& exception) {
    Close(exception.what());
    try {
      WriteQueued();
    } catch (const Error& error) {
      LogPeer(Severity::kDebug, peer_.name, "could not say goodbye: {}", error.what());
    }
  }
  control_->Interrupt();
  const Lock lock(mutex_);
  return close_reason_.value_or("");
}

void Session::Converse(const std::function<void(const wire::Control&)>& on_message) {
  wire::Control heartbeat;
  heartbeat.mutable_heartbeat();
  Clock::time_point last_heard = Clock::now();
  Clock::time_point next_beat = last_heard;
  std::string body;
  wire::Control message;
  for (;;) {
    int frames = 0;
    for (; frames < kFramesPerTurn && control_->ReadFrame(body); ++frames) {
      ParseFrame(body, message);
      if (message.has_goodbye())
        throw LinkLost("the peer closed the link: {}", Printable(message.goodbye().reason(), kKiB));
      if (message.has_identities()) {
        Lock lock(mutex_);
        keys_.Hear(message.identities());
        lock.Release();
        CloseUnlessTrusted();
      } else if (!message.has_heartbeat()) {
        on_message(message);
      }
    }
    const Clock::time_point now = Clock::now();
    if (frames > 0) last_heard = now;
    if (now - last_heard > config_.peer_timeout) {
      throw LinkLost("no heartbeat came from the other end for {}", FormatDuration(config_.peer_timeout));
    }
    if (now >= next_beat) {
      control_->WriteFrame(heartbeat);
      next_beat = now + kHeartbeatInterval;
    }
    if (WriteQueued()) return;
    if (control_->unsent() > kMaxUnsentControl) throw PeerMisbehaved("the peer does not read the control connection");

    std::array entries = {control_->PollEntry(true), queued_.poll_entry()};
    if (frames < kFramesPerTurn && Poll(entries, next_beat) && entries[1].revents != 0) queued_.Clear();
  }
}

bool Session::WriteQueued() {
  Lock lock(mutex_);
  const std::string frames = std::exchange(outbox_, {});
  const bool closed = close_reason_.has_value();
  lock.Release();
  control_->Write(AsBytes(frames));
  control_->Flush();
  return closed;
}

}  // namespace duet
