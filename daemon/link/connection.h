// One TLS connection that never blocks. It belongs to one thread at a time; only Interrupt is thread-safe.
//
// OpenSSL would make a system call for every 16 KiB record, so records pass through two large buffers here. Every call
// throws LinkLost when the connection breaks.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "daemon/link/frames.h"
#include "daemon/link/tls.h"
#include "daemon/system/descriptor.h"
#include "daemon/telemetry/metrics.h"
#include "engine/base/bytes.h"
#include "engine/crypto/hash.h"

struct ssl_st;

namespace duet {

// Each end changes its sending key after this many TLS records. RFC 8446, §5.5, allows AES-GCM 2^24.5 of them.
inline constexpr std::uint64_t kRecordsPerKey = 1 << 18;

class Connection {
 public:
  enum class Role : std::uint8_t { kDialler, kAcceptor };

  Connection(const TlsSource& tls, Descriptor socket, Role role);
  ~Connection();

  Role role() const { return role_; }

  // Makes what progress it can, and returns whether the handshake is over. Throws Refused for a missing or bad
  // certificate.
  bool Handshake();
  std::string OwnFingerprint() const;
  std::string PeerFingerprint() const;
  const ssl_st* ssl() const { return ssl_.get(); }
  // A value that the two ends share with no other connection (RFC 8446, §7.5).
  Digest Exporter(std::string_view label = "EXPORTER-duet-link") const;
  // Breaks the connection once this many more bytes have arrived, TLS's own messages included.
  void LimitReceiving(std::optional<std::uint64_t> bytes);
  void CountTrafficIn(PeerMetrics& metrics);

  // Encrypts into the outgoing buffer, which grows as needed.
  void Write(Bytes bytes);
  void WriteFrame(const WireMessage& message) { Write(AsBytes(Frame(message))); }
  // Sends as much as the socket takes, and returns how much that was.
  std::size_t Flush();
  std::size_t unsent() const;

  // Returns how many bytes were ready. Only after it falls short is there any point in polling.
  std::size_t Read(MutableBytes bytes);
  // Returns whether a whole frame has arrived, and then its body.
  bool ReadFrame(std::string& body);

  // Waits for room to send if anything is unsent, and for data if `reading`.
  pollfd PollEntry(bool reading) const;
  // Breaks the connection at both ends, and wakes whoever polls it.
  void Interrupt() const;

 private:
  class Transport;

  // Returns if the TLS call only needs more data.
  void ThrowUnlessBlocked(int result) const;

  Role role_;
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  std::uint64_t records_left_ = kRecordsPerKey;
  FrameReader frames_;
};

}  // namespace duet
