#include "daemon/link/handshake.h"

#include <fmt/format.h>

#include <exception>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

Digest SessionProof(const Digest& session_key, const Connection& connection, bool from_dialler) {
  return Hasher("duet stream", session_key)
      .Add(connection.Exporter())
      .Add(from_dialler ? "dialler" : "acceptor")
      .Finish();
}

Greeted DialAddress(const TlsContext& tls, const Address& address, const PeerConfig& peer, wire::Hello hello,
                    const Patience& patience, const std::optional<Digest>& session_key) {
  Greeted greeted{std::make_unique<Connection>(tls, Connect(address, patience), Connection::Role::kDialler)};
  Connection& connection = *greeted.connection;
  while (!connection.Handshake()) patience.Await(connection.PollEntry(true));
  greeted.fingerprint = connection.PeerFingerprint();
  if (!peer.Pins(greeted.fingerprint)) {
    RefuseKey(connection);
    throw LinkDownError(LinkDownReason::kWrongFingerprint,
                        Refused("wrong fingerprint: it presented {}, and the configuration pins {}",
                                greeted.fingerprint, fmt::join(peer.fingerprints, " or ")));
  }

  if (session_key) ProveSession(*session_key, connection, hello);
  connection.WriteFrame(hello);
  std::string body;
  for (connection.Flush(); !connection.ReadFrame(body); connection.Flush()) patience.Await(connection.PollEntry(true));
  ParseFrame(body, greeted.hello);
  CheckHello(greeted.hello);
  if (session_key && !ProvesSession(*session_key, greeted)) throw Refused("it is not the other end of the session");
  return greeted;
}

void SendRefusal(Connection& connection, const std::string& reason, bool unpinned) {
  wire::Hello hello = NewHello();
  hello.set_refusal(reason);
  hello.set_unpinned(unpinned);
  connection.WriteFrame(hello);
  connection.Flush();
}

}  // namespace

wire::Hello NewHello() {
  wire::Hello hello;
  hello.set_link_version(kLinkVersion);
  hello.set_release(DUET_VERSION);
  return hello;
}

void CheckHello(const wire::Hello& theirs) {
  constexpr std::size_t kLongestRefusal = 300;
  if (theirs.link_version() != kLinkVersion) {
    throw LinkDownError(
        LinkDownReason::kWrongVersion,
        Refused("wrong version: the peer speaks link version {} (release {}), and this daemon speaks {} (release {})",
                theirs.link_version(), Printable(theirs.release()), kLinkVersion, DUET_VERSION),
        true);
  }
  if (!theirs.refusal().empty()) {
    throw LinkDownError(theirs.unpinned() ? LinkDownReason::kNotPinned : LinkDownReason::kLost,
                        Refused("it refused us: {}", Printable(theirs.refusal(), kLongestRefusal)), true);
  }
}

Greeted Dial(const TlsContext& tls, const PeerConfig& peer, const wire::Hello& hello, const Patience& patience,
             const std::optional<Digest>& session_key) {
  if (!peer.address) throw LinkLost("the peer has no address");
  try {
    return DialInTurn(Resolve(*peer.address), tls, peer, hello, patience, session_key);
  } catch (const Error& error) {
    throw LinkDownError(LinkDownReasonOf(error),
                        Error(error.code(), "dialling {}: {}", peer.address->ToString(), error.what()),
                        IsPeersRefusal(error));
  }
}

// A refusal is the peer's own answer, so it ends the search. Otherwise a wrong key or a failed handshake says more than
// an address that could not be reached.
Greeted DialInTurn(const std::vector<Address>& addresses, const TlsContext& tls, const PeerConfig& peer,
                   const wire::Hello& hello, const Patience& patience, const std::optional<Digest>& session_key) {
  std::exception_ptr failure;
  for (const Address& address : addresses) {
    // Half of the time that is left, so that an address that never answers leaves some for the next.
    const Clock::duration left = patience.deadline - Clock::now();
    const Patience share{Clock::now() + (&address == &addresses.back() ? left : left / 2), patience.abandon};
    try {
      return DialAddress(tls, address, peer, hello, share, session_key);
    } catch (const Error& error) {
      if (IsPeersRefusal(error)) throw;
      if (!failure || dynamic_cast<const NoConnection*>(&error) == nullptr) failure = std::current_exception();
    }
  }
  std::rethrow_exception(failure);
}

Digest SessionKey(const Connection& first) { return first.Exporter("EXPORTER-duet-session"); }

void ProveSession(const Digest& session_key, const Connection& connection, wire::Hello& hello) {
  const Digest proof = SessionProof(session_key, connection, connection.role() == Connection::Role::kDialler);
  hello.set_session_proof(std::string(AsText(proof)));
}

bool ProvesSession(const Digest& session_key, const Greeted& greeted) {
  const Connection& connection = *greeted.connection;
  const Digest right = SessionProof(session_key, connection, connection.role() != Connection::Role::kDialler);
  return AreEqual(AsBytes(greeted.hello.session_proof()), AsBytes(right));
}

void Refuse(Connection& connection, const std::string& reason) { SendRefusal(connection, reason, false); }

void RefuseKey(Connection& connection) {
  SendRefusal(connection, fmt::format("wrong fingerprint: {} is not pinned there", connection.PeerFingerprint()), true);
}

}  // namespace duet
