#include "daemon/link/resumption.h"

#include <utility>

namespace duet {
namespace {

void AttachCounted(ResumableStream& stream, Greeted& greeted, PeerMetrics& metrics) {
  if (stream.lost_number() > 0) metrics.resumed_connections.Increment();
  greeted.connection->CountTrafficIn(metrics);
  stream.Attach(std::move(greeted.connection), greeted.hello.received());
}

}  // namespace

void DialStream(ResumableStream& stream, wire::Hello hello, const Digest& session_key, const TlsContext& tls,
                const PeerConfig& peer, const Patience& patience, PeerMetrics& metrics) {
  hello.set_connection_number(stream.connection_number() + 1);
  const std::optional<std::uint64_t> received = stream.Detach(hello.connection_number());
  if (!received) return;
  hello.set_received(*received);
  Greeted greeted = Dial(tls, peer, hello, patience, session_key);
  AttachCounted(stream, greeted, metrics);
}

void AcceptStream(ResumableStream& stream, Greeted& greeted, const Digest& session_key, PeerMetrics& metrics) {
  const std::optional<std::uint64_t> received = stream.Detach(greeted.hello.connection_number());
  if (!received) return;
  wire::Hello answer = NewHello();
  answer.set_received(*received);
  ProveSession(session_key, *greeted.connection, answer);
  greeted.connection->WriteFrame(answer);  // It leaves as the stream catches up.
  AttachCounted(stream, greeted, metrics);
}

}  // namespace duet
