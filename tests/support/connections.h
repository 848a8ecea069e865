// Both ends of a real TLS connection on loopback.
#pragma once

#include "daemon/link/connection.h"
#include "tests/support/nodes.h"

namespace duet {

// The dialler's and then the acceptor's, after their handshake.
inline std::array<std::unique_ptr<Connection>, 2> ConnectedPair(const TlsContext& tls) {
  const Descriptor listener = Listen({"127.0.0.1", 0});
  const Event never;
  const Patience patience{Clock::now() + 30s, never};
  auto dialler =
      std::make_unique<Connection>(tls, Connect({"127.0.0.1", PortOf(listener)}, patience), Connection::Role::kDialler);
  patience.Await({listener.get(), POLLIN, 0});
  std::string host;
  auto acceptor = std::make_unique<Connection>(tls, Accept(listener, host), Connection::Role::kAcceptor);
  EXPECT_TRUE(Eventually([&] {
    const bool dialled = dialler->Handshake();
    return acceptor->Handshake() && dialled;
  }));
  return {std::move(dialler), std::move(acceptor)};
}

}  // namespace duet
