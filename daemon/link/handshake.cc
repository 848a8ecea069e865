#include "daemon/link/handshake.h"

#include <fmt/format.h>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

Digest LaneProof(const Digest& lane_key, const Connection& lane, bool from_dialler) {
  return Hasher("duet lane", lane_key).Add(lane.Exporter()).Add(from_dialler ? "dialler" : "acceptor").Finish();
}

Greeted DialAddress(const TlsContext& tls, const Address& address, const PeerConfig& peer, wire::Hello hello,
                    const Patience& patience, const std::optional<Digest>& lane_key) {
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

  if (lane_key) ProveLane(*lane_key, connection, hello);
  connection.WriteFrame(hello);
  std::string body;
  for (connection.Flush(); !connection.ReadFrame(body); connection.Flush()) patience.Await(connection.PollEntry(true));
  ParseFrame(body, greeted.hello);
  CheckHello(greeted.hello);
  if (lane_key && !ProvesLane(*lane_key, greeted)) throw Refused("it is not the other end of the control connection");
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
                theirs.link_version(), Printable(theirs.release()), kLinkVersion, DUET_VERSION));
  }
  if (!theirs.refusal().empty()) {
    throw LinkDownError(theirs.unpinned() ? LinkDownReason::kNotPinned : LinkDownReason::kLost,
                        Refused("it refused us: {}", Printable(theirs.refusal(), kLongestRefusal)));
  }
}

Greeted Dial(const TlsContext& tls, const PeerConfig& peer, const wire::Hello& hello, const Patience& patience,
             const std::optional<Digest>& lane_key) {
  if (!peer.address) throw LinkLost("the peer has no address");
  try {
    return DialAddress(tls, *peer.address, peer, hello, patience, lane_key);
  } catch (const Error& error) {
    throw LinkDownError(LinkDownReasonOf(error),
                        Error(error.code(), "dialling {}: {}", peer.address->ToString(), error.what()));
  }
}

Digest LaneKey(const Connection& control) { return control.Exporter("EXPORTER-duet-lanes"); }

void ProveLane(const Digest& lane_key, const Connection& lane, wire::Hello& hello) {
  hello.set_lane_proof(std::string(AsText(LaneProof(lane_key, lane, lane.role() == Connection::Role::kDialler))));
}

bool ProvesLane(const Digest& lane_key, const Greeted& lane) {
  const Digest right = LaneProof(lane_key, *lane.connection, lane.connection->role() != Connection::Role::kDialler);
  const std::string& proof = lane.hello.lane_proof();
  return AreEqual(AsBytes(proof), AsBytes(right));
}

void Refuse(Connection& connection, const std::string& reason) { SendRefusal(connection, reason, false); }

void RefuseKey(Connection& connection) {
  SendRefusal(connection, fmt::format("wrong fingerprint: {} is not pinned there", connection.PeerFingerprint()), true);
}

}  // namespace duet
