#include "daemon/system/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>

#include "engine/base/errors.h"

namespace duet {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

AddressList LookUp(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  const int result = getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &list);
  if (result != 0)
    throw NoConnection(EHOSTUNREACH, fmt::format("cannot resolve {}: {}", address.host, gai_strerror(result)));
  return {list, freeaddrinfo};
}

Descriptor OpenSocket(const addrinfo& info) {
  return Descriptor(socket(info.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void SetOption(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof(value));
}

// Duet gathers its own writes. The kernel queues little that it has not sent, so a refill that pauses leaves the link
// soon. Keep-alives stop a firewall from forgetting an idle lane.
void Tune(const Descriptor& socket) {
  SetOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 256 * 1024);
  SetOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, 30);
  SetOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
}

std::string NumericHost(const sockaddr* name, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(name, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return host.data();
}

}  // namespace

void Patience::Await(pollfd socket) const {
  std::array entries = {socket, abandon.poll_entry()};
  if (!Poll(entries, deadline)) throw NoConnection(ETIMEDOUT, "timed out");
  if (entries[1].revents != 0) throw LinkLost("the attempt was abandoned");
}

Descriptor Listen(const Address& address) {
  const AddressList list = LookUp(address);
  Descriptor socket = OpenSocket(*list);
  if (socket) SetOption(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  if (!socket || bind(socket.get(), list->ai_addr, list->ai_addrlen) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
    throw SystemError("cannot listen on {}: {}", address.ToString(), ErrnoText(errno));
  }
  return socket;
}

std::uint16_t PortOf(const Descriptor& socket) {
  sockaddr_in6 name{};  // The port is in the same place in both families.
  socklen_t size = sizeof(name);
  if (getsockname(socket.get(), reinterpret_cast<sockaddr*>(&name), &size) != 0)
    throw SystemError("{}", ErrnoText(errno));
  return ntohs(name.sin6_port);
}

Descriptor Accept(const Descriptor& listener, std::string& remote_host) {
  sockaddr_storage storage{};
  auto* name = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof(storage);
  Descriptor socket(accept4(listener.get(), name, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!socket) return socket;
  Tune(socket);
  remote_host = NumericHost(name, size);
  return socket;
}

std::vector<Address> Resolve(const Address& address) {
  const AddressList list = LookUp(address);
  std::vector<Address> addresses;
  for (const addrinfo* info = list.get(); info != nullptr; info = info->ai_next)
    addresses.push_back({NumericHost(info->ai_addr, info->ai_addrlen), address.port});
  return addresses;
}

Descriptor Connect(const Address& address, const Patience& patience) {
  const AddressList info = LookUp(address);
  Descriptor socket = OpenSocket(*info);
  if (!socket) throw NoConnection(errno, ErrnoText(errno));
  Tune(socket);
  int error = connect(socket.get(), info->ai_addr, info->ai_addrlen) == 0 ? 0 : errno;
  if (error == EINPROGRESS) {
    patience.Await({socket.get(), POLLOUT, 0});
    socklen_t size = sizeof(error);
    getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  }
  if (error != 0) throw NoConnection(error, ErrnoText(error));
  return socket;
}

}  // namespace duet
