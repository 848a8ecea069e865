// Ordered bytes each way, which outlive the TLS connection that carries them. Thread-safe, and it never blocks.
//
// What is written is kept until the peer acknowledges it. When a connection is lost, calls move nothing until another
// is attached, and the bytes that the peer lacks are then sent again as they were. resumption.h says how the two sides
// agree on a new connection.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "daemon/link/connection.h"
#include "daemon/link/replay_buffer.h"
#include "engine/base/mutex.h"

namespace duet {

// Enough to make a system call cheap, and little enough to stay in the cache.
inline constexpr std::size_t kSendBatch = 256 * kKiB;
// A reader acknowledges at least this often.
inline constexpr std::uint64_t kBytesPerAcknowledgement = 4 * kMiB;

class ResumableStream {
 public:
  // `attention` is set when a connection is lost or attached, when an acknowledgement is due, and at Close.
  explicit ResumableStream(std::shared_ptr<Event> attention) : attention_(std::move(attention)) {}

  // The caller bounds what is unacknowledged.
  void Write(Bytes bytes);
  // Sends as much as the socket takes, and returns how much that was.
  std::size_t Flush();
  std::uint64_t unsent() const;
  // Returns how many bytes were ready. Those that arrived before a connection was lost can still be read.
  std::size_t Read(MutableBytes bytes);
  // For one thread at a time.
  bool ReadFrame(std::string& body);

  // What to poll for. The socket comes first: it waits for room if anything is unsent, and for data if `reading`. The
  // second entry is an event for any other change, which the stream's user clears before it looks again.
  struct Watch {
    std::array<pollfd, 2> entries;
    std::shared_ptr<Connection> connection;  // Keeps the socket open.
  };
  Watch WatchFor(bool reading) const;
  void ClearChange() { changed_.Clear(); }
  void NoteChange() { changed_.Set(); }

  // The calls from here to Acknowledge take no lock, so a thread of low priority cannot hold them up.
  std::uint64_t sent() const { return sent_; }
  std::uint64_t received() const { return received_; }
  std::uint64_t unacknowledged() const;
  bool connected() const { return connected_; }
  bool closed() const { return closed_; }
  // Of the latest connection, and of the latest that was lost. The first connection is number 1.
  std::uint64_t connection_number() const { return number_; }
  std::uint64_t lost_number() const { return lost_number_; }
  // Whether bytes are being sent again. Somebody must then call Flush, even if the stream's user does not.
  bool catching_up() const { return catching_up_; }
  // For one thread. Throws PeerMisbehaved.
  void Acknowledge(std::uint64_t peers_received);

  // Why it was closed, or else why its last connection was lost.
  std::string reason() const;
  void FreeSpareMemory();

  // Gives up the connection in favour of one with this number, and returns how many bytes have been read, which stays
  // so until Attach. It returns nothing, and does nothing, if the stream is closed or the number is not a new one.
  std::optional<std::uint64_t> Detach(std::uint64_t next_number);
  // Follows Detach. Throws PeerMisbehaved if the peer cannot have received that much, or that little.
  void Attach(std::unique_ptr<Connection> connection, std::uint64_t peers_received);
  // Takes the connection for lost, with all that has not been read from it.
  void Disconnect(const std::string& reason);
  // For good. The first reason stands.
  void Close(const std::string& reason);

 private:
  void Lose(const std::string& reason) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DropAcknowledged() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::shared_ptr<Event> attention_;
  Event changed_;
  FrameReader frames_;

  mutable Mutex mutex_;
  std::shared_ptr<Connection> connection_ ABSL_GUARDED_BY(mutex_);
  ReplayBuffer kept_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t encrypted_ ABSL_GUARDED_BY(mutex_) = 0;  // The connection has been given the bytes below this.
  std::string reason_ ABSL_GUARDED_BY(mutex_);

  std::atomic<std::uint64_t> acknowledged_ = 0;
  // These change only under the mutex.
  std::atomic<std::uint64_t> sent_ = 0;
  std::atomic<std::uint64_t> received_ = 0;
  std::atomic<std::uint64_t> number_ = 0;
  std::atomic<std::uint64_t> lost_number_ = 0;
  std::atomic<bool> connected_ = false;
  std::atomic<bool> catching_up_ = false;
  std::atomic<bool> closed_ = false;
};

}  // namespace duet
