// Non-blocking TCP sockets.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "daemon/system/address.h"
#include "daemon/system/descriptor.h"
#include "engine/base/errors.h"

namespace duet {

// A connection that could not be made, or not in time.
class NoConnection : public LinkLost {
 public:
  NoConnection(int number, const std::string& message) : LinkLost("{}", message), number_(number) {}
  // An errno value.
  int number() const { return number_; }

 private:
  int number_;
};

// How long a blocking step may take, and what stops it sooner.
struct Patience {
  Clock::time_point deadline;
  const Event& abandon;

  // Waits for an event on the socket. Throws LinkLost when patience runs out.
  void Await(pollfd socket) const;
};

// Port 0 takes any free one.
Descriptor Listen(const Address& address);
std::uint16_t PortOf(const Descriptor& socket);

// Returns no socket, with errno set, if none is waiting or it cannot be taken.
Descriptor Accept(const Descriptor& listener, std::string& remote_host);

// The numeric addresses that a name has, of which there is at least one. Throws NoConnection.
std::vector<Address> Resolve(const Address& address);
// To the first of the addresses. Throws NoConnection, or LinkLost.
Descriptor Connect(const Address& address, const Patience& patience);

}  // namespace duet
