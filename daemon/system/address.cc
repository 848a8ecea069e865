#include "daemon/system/address.h"

#include <algorithm>
#include <cctype>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {

std::string Address::ToString() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Address ParseAddress(std::string_view text) {
  text = Trim(text);
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto allowed = [&](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || (bracketed && (c == ':' || c == '%'));
  };
  const std::uint64_t port = colon == std::string_view::npos ? 0 : ParseUnsigned(text.substr(colon + 1)).value_or(0);
  if (host.empty() || !std::ranges::all_of(host, allowed) || port == 0 || port > 65535) {
    throw BadInput("'{}' is not an address; write HOST:PORT, like 127.0.0.1:7451 or [::1]:7451", Printable(text));
  }
  return {std::string(host), static_cast<std::uint16_t>(port)};
}

std::string SocketUri(std::string_view path) {
  std::string uri = "unix:";
  for (const unsigned char c : path)
    uri += std::isalnum(c) != 0 || c == '/' ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  return uri;
}

}  // namespace duet
