// A TCP address as people write it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace duet {

struct Address {
  std::string host;
  std::uint16_t port = 0;

  std::string ToString() const;
  bool operator==(const Address&) const = default;
};

// "host:7451", "192.0.2.1:7451" or "[::1]:7451".
Address ParseAddress(std::string_view text);

// How gRPC names a Unix socket. That is a URI, in which `%`, `?` and `#` have meanings of their own.
std::string SocketUri(std::string_view path);

}  // namespace duet
