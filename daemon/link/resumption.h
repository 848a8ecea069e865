// How a stream of a session gets a connection: a lane its first, and any stream another after one is lost.
//
//   dialler -> acceptor   which stream, the connection's number, how many bytes it has read, and its proof
//   acceptor -> dialler   how many bytes it has read, and its proof
//
// Each side stops reading from the old connection before it gives its count, and then sends from the other's count on.
// A proof is a MAC of the new connection's TLS exporter, under a key that only the two ends of the session's first
// connection have. So an identity key alone takes no stream over, and no proof can be replayed. Numbers only grow, so a
// connection that was held up on its way cannot displace a later one.
#pragma once

#include "daemon/link/handshake.h"
#include "daemon/link/resumable_stream.h"

namespace duet {

// `hello` names the session and the stream. Throws as Dial does, or PeerMisbehaved.
void DialStream(ResumableStream& stream, wire::Hello hello, const Digest& session_key, const TlsContext& tls,
                const PeerConfig& peer, const Patience& patience, PeerMetrics& metrics);

// For a dialler whose proof has been checked. A connection whose number is not new gets no answer: the dialler may be
// trying a second address of this daemon, and would take a refusal for the session's end. Throws PeerMisbehaved.
void AcceptStream(ResumableStream& stream, Greeted& greeted, const Digest& session_key, PeerMetrics& metrics);

}  // namespace duet
