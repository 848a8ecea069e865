#include "engine/base/printable.h"

#include <fmt/format.h>

#include <cstdint>

namespace duet {

std::string Printable(std::string_view text, std::size_t limit) {
  std::string safe;
  for (const char c : text.substr(0, limit)) {
    safe += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<std::uint8_t>(c));
  }
  return text.size() > limit ? safe + "..." : safe;
}

}  // namespace duet
