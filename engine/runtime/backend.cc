#include "engine/runtime/backend.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/base/text.h"

namespace duet {
namespace {

constexpr auto kSecurityNames = std::to_array<std::string_view>({"semi-honest", "covert", "malicious"});

}  // namespace

std::string_view SecurityName(Security security) { return kSecurityNames.at(static_cast<std::size_t>(security)); }

Security ParseSecurity(std::string_view name) {
  const auto* found = std::ranges::find(kSecurityNames, name);
  if (found == kSecurityNames.end()) {
    throw BadInput("'{}' is not a security level; they are {}", Printable(name), fmt::join(kSecurityNames, ", "));
  }
  return static_cast<Security>(found - kSecurityNames.begin());
}

std::string Backend::WhyUnsupported(const Computation& computation) const {
  const std::vector<bool> live = Ancestors(computation.graph, computation.outputs);
  for (NodeId id = 0; id < live.size(); ++id) {
    if (const Type type = computation.graph[id].type; live[id] && type.is_field()) return "the field " + type.name();
  }
  return "";
}

}  // namespace duet
