// How a caller asks for a job to be run, and which back ends that allows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/backends/backends.h"

namespace duet {

inline constexpr std::string_view kAuto = "auto";

// Defaults are spelled out, so that equal requests compare equal.
struct Method {
  Security security;
  std::string protocol;  // Or "auto".
  std::string garbling;
  std::optional<Party> garbler = std::nullopt;  // Who garbles under yao; by default, whoever brings more bits.
};

// As in Shape.
inline bool IsVerified(const Method& method) { return method.security > Security::kSemiHonest; }

// The names that a method may give, each once and in the order of the table of back ends. "auto" is not among them.
std::vector<std::string_view> ProtocolNames();
std::vector<std::string_view> GarblingNames();
std::vector<std::string_view> ProtocolsGarblingWith(std::string_view garbling);

// Whether Method::garbler decides who garbles under the protocol.
inline bool HasChosenGarbler(std::string_view protocol) { return protocol == kYaoName; }

// Empty names take their defaults. Throws if no protocol meets the request.
Method ResolveMethod(std::string_view security, std::string_view protocol, std::string_view garbling);

bool Allows(const Method& method, const Backend& protocol);
// Whether a protocol that the method allows can run the computation.
bool CanRun(const Method& method, const Computation& computation);
// Throws BadInput, naming a protocol that could, if none can.
void CheckMethod(const Method& method, const Computation& computation);

}  // namespace duet
