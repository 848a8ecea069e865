// How a connection begins: TLS, the pinned fingerprint, and one Hello each way.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/config/config.h"
#include "daemon/link/connection.h"
#include "daemon/link/link_down_reason.h"
#include "daemon/system/socket.h"
#include "duet/link/v1/link.pb.h"

namespace duet {

namespace wire = link::v1;

// Changes whenever two releases could no longer run a task together.
inline constexpr std::uint32_t kLinkVersion = 5;

// A connection whose other end has proved its key and spoken.
struct Greeted {
  std::unique_ptr<Connection> connection;
  std::string fingerprint;
  wire::Hello hello;
};

// With this release's versions.
wire::Hello NewHello();
// Throws LinkDownError if the versions differ, naming both, or if it is a refusal.
void CheckHello(const wire::Hello& theirs);

// Dials each address that the peer's name has, until one greets us. Throws LinkDownError with the cause: unreachable, a
// key that is not pinned, or a refusal. For a stream of a session, each end proves that it has `session_key`.
Greeted Dial(const TlsContext& tls, const PeerConfig& peer, const wire::Hello& hello, const Patience& patience,
             const std::optional<Digest>& session_key = std::nullopt);
// The same, with the name already resolved.
Greeted DialInTurn(const std::vector<Address>& addresses, const TlsContext& tls, const PeerConfig& peer,
                   const wire::Hello& hello, const Patience& patience,
                   const std::optional<Digest>& session_key = std::nullopt);

// What only the two ends of a session's first connection know.
Digest SessionKey(const Connection& first);
void ProveSession(const Digest& session_key, const Connection& connection, wire::Hello& hello);
bool ProvesSession(const Digest& session_key, const Greeted& greeted);

// Tells the dialler why not, if its socket has room. The caller then drops the connection.
void Refuse(Connection& connection, const std::string& reason);
// Tells the other end, whichever that is, that its key is not pinned.
void RefuseKey(Connection& connection);

}  // namespace duet
