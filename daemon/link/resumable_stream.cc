#include "daemon/link/resumable_stream.h"

#include <algorithm>
#include <utility>

#include "engine/base/errors.h"

namespace duet {

void ResumableStream::Write(Bytes bytes) {
  if (bytes.empty()) return;
  const Lock lock(mutex_);
  DropAcknowledged();
  const bool is_next = connected_ && encrypted_ == kept_.end();
  kept_.Append(bytes);
  sent_ = kept_.end();
  if (!is_next) return;
  try {
    connection_->Write(bytes);
    encrypted_ = kept_.end();
  } catch (const LinkLost& error) {
    Lose(error.what());
  }
}

std::size_t ResumableStream::Flush() {
  const Lock lock(mutex_);
  if (!connected_) return 0;
  try {
    while (encrypted_ < kept_.end() && connection_->unsent() < kSendBatch) {
      const Bytes again = kept_.From(encrypted_);
      connection_->Write(again);
      encrypted_ += again.size();
    }
    const std::size_t flushed = connection_->Flush();
    if (catching_up_ && encrypted_ == kept_.end() && connection_->unsent() == 0) {
      catching_up_ = false;
      changed_.Set();  // The stream's user may be about to wait for room that it no longer needs.
    }
    return flushed;
  } catch (const LinkLost& error) {
    Lose(error.what());
    return 0;
  }
}

std::uint64_t ResumableStream::unsent() const {
  const Lock lock(mutex_);
  // The peer cannot make bytes count as sent by acknowledging them.
  if (!connection_) return kept_.end() - std::min<std::uint64_t>(acknowledged_, encrypted_);
  return kept_.end() - encrypted_ + connection_->unsent();
}

std::size_t ResumableStream::Read(MutableBytes bytes) {
  if (bytes.empty()) return 0;
  const Lock lock(mutex_);
  if (!connection_) return 0;
  try {
    const std::size_t size = connection_->Read(bytes);
    const std::uint64_t before = received_.fetch_add(size);
    if ((before + size) / kBytesPerAcknowledgement != before / kBytesPerAcknowledgement) attention_->Set();
    return size;
  } catch (const LinkLost& error) {
    // The bytes that this call took are not counted, so none that follow them may be read.
    Lose(error.what());
    connection_.reset();
    return 0;
  }
}

bool ResumableStream::ReadFrame(std::string& body) {
  return frames_.Read([this](MutableBytes bytes) { return Read(bytes); }, body);
}

ResumableStream::Watch ResumableStream::WatchFor(bool reading) const {
  const Lock lock(mutex_);
  Watch watch{.entries = {pollfd{-1, 0, 0}, changed_.poll_entry()}};
  if (!connected_) return watch;
  pollfd socket = connection_->PollEntry(reading);
  if (encrypted_ < kept_.end()) socket.events |= POLLOUT;
  if (socket.events != 0) watch.entries[0] = socket;
  watch.connection = connection_;
  return watch;
}

std::uint64_t ResumableStream::unacknowledged() const {
  const std::uint64_t acknowledged = acknowledged_;  // First, since both grow.
  return sent_ - acknowledged;
}

void ResumableStream::Acknowledge(std::uint64_t peers_received) {
  if (peers_received > sent_) throw PeerMisbehaved("the peer acknowledged bytes that were never sent");
  if (peers_received <= acknowledged_) return;
  acknowledged_ = peers_received;
  changed_.Set();
}

std::string ResumableStream::reason() const {
  const Lock lock(mutex_);
  return reason_;
}

void ResumableStream::FreeSpareMemory() {
  const Lock lock(mutex_);
  DropAcknowledged();
  kept_.FreeSpareMemory();
}

std::optional<std::uint64_t> ResumableStream::Detach(std::uint64_t next_number) {
  const Lock lock(mutex_);
  if (closed_ || next_number <= number_) return std::nullopt;
  Lose("the peer made a new connection");
  connection_.reset();
  number_ = next_number;
  return received_;
}

void ResumableStream::Attach(std::unique_ptr<Connection> connection, std::uint64_t peers_received) {
  const Lock lock(mutex_);
  if (closed_) return;
  if (peers_received < std::max<std::uint64_t>(kept_.begin(), acknowledged_) || peers_received > kept_.end())
    throw PeerMisbehaved("the peer asked to resume at a byte that it cannot have reached");
  connection_ = std::move(connection);
  encrypted_ = peers_received;
  connected_ = catching_up_ = true;
  changed_.Set();
  attention_->Set();
}

void ResumableStream::Disconnect(const std::string& reason) {
  const Lock lock(mutex_);
  Lose(reason);
  connection_.reset();
}

void ResumableStream::Close(const std::string& reason) {
  const Lock lock(mutex_);
  if (closed_) return;
  Lose(reason);
  reason_ = reason;
  closed_ = true;
  changed_.Set();
  attention_->Set();
}

void ResumableStream::Lose(const std::string& reason) {
  if (!connected_) return;
  connection_->Interrupt();
  reason_ = reason;
  connected_ = catching_up_ = false;
  lost_number_ = number_.load();
  changed_.Set();
  attention_->Set();
}

// A peer can acknowledge bytes that have not left yet. They stay until they have.
void ResumableStream::DropAcknowledged() { kept_.DropUpTo(std::min<std::uint64_t>(acknowledged_, encrypted_)); }

}  // namespace duet
