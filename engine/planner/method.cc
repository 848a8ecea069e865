#include "engine/planner/method.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"

namespace duet {
namespace {

std::string Described(const Backend& protocol) {
  return fmt::format("{} ({})", protocol.name(), SecurityName(protocol.security()));
}

// The different values of one property among the protocols that `counts` admits.
std::vector<std::string_view> ValuesOf(std::string_view (Backend::*property)() const, const auto& counts) {
  std::vector<std::string_view> values;
  for (const Backend* protocol : Backends()) {
    if (counts(*protocol) && std::ranges::count(values, (protocol->*property)()) == 0)
      values.push_back((protocol->*property)());
  }
  return values;
}

bool AnyBackend(const Backend& /*protocol*/) { return true; }

BadInput WhyNoneFits(const Method& method) {
  const auto names = ProtocolNames();
  if (method.protocol != kAuto && std::ranges::count(names, method.protocol) == 0)
    return BadInput("'{}' is not a protocol; they are auto, {}", Printable(method.protocol), fmt::join(names, ", "));
  const auto offering = ProtocolsGarblingWith(method.garbling);
  if (offering.empty()) {
    return BadInput("'{}' is not a garbling scheme; they are {}", Printable(method.garbling),
                    fmt::join(GarblingNames(), ", "));
  }
  if (method.protocol != kAuto && std::ranges::count(offering, method.protocol) == 0)
    return BadInput("{} does not garble with {}; that is for {}", method.protocol, method.garbling,
                    fmt::join(offering, " and "));
  const auto enough = ValuesOf(&Backend::name, [&](const Backend& each) { return each.security() >= method.security; });
  return BadInput("{} is only semi-honest; {} security needs one of {}",
                  method.protocol == kAuto ? method.garbling : method.protocol, SecurityName(method.security),
                  fmt::join(enough, ", "));
}

}  // namespace

std::vector<std::string_view> ProtocolNames() { return ValuesOf(&Backend::name, AnyBackend); }

std::vector<std::string_view> GarblingNames() { return ValuesOf(&Backend::garbling, AnyBackend); }

std::vector<std::string_view> ProtocolsGarblingWith(std::string_view garbling) {
  return ValuesOf(&Backend::name, [&](const Backend& each) { return each.garbling() == garbling; });
}

bool Allows(const Method& method, const Backend& protocol) {
  return protocol.garbling() == method.garbling &&
         (method.protocol == kAuto ? protocol.security() >= method.security
                                   : protocol.name() == method.protocol && protocol.security() == method.security);
}

Method ResolveMethod(std::string_view security, std::string_view protocol, std::string_view garbling) {
  Method method{security.empty() ? Security::kSemiHonest : ParseSecurity(security),
                std::string(protocol.empty() ? kAuto : protocol),
                std::string(garbling.empty() ? kDefaultGarbling : garbling)};
  // Naming a protocol that is stronger than was asked for raises the security, as far as that protocol goes.
  for (const Security level : {method.security, Security::kMalicious}) {
    Method raised{level, method.protocol, method.garbling};
    if (std::ranges::any_of(Backends(), [&](const Backend* each) { return Allows(raised, *each); })) return raised;
  }
  throw WhyNoneFits(method);
}

bool CanRun(const Method& method, const Computation& computation) {
  return std::ranges::any_of(Backends(), [&](const Backend* protocol) {
    return Allows(method, *protocol) && protocol->WhyUnsupported(computation).empty();
  });
}

void CheckMethod(const Method& method, const Computation& computation) {
  if (CanRun(method, computation)) return;
  std::vector<std::string> lacks;
  std::vector<std::string> able;
  for (const Backend* protocol : Backends()) {
    const std::string lack = protocol->WhyUnsupported(computation);
    if (Allows(method, *protocol)) {
      const std::string text = fmt::format("{} does not have {}", protocol->name(), lack);
      if (lacks.empty() || lacks.back() != text) lacks.push_back(text);
    } else if (lack.empty() && protocol->garbling() == kDefaultGarbling) {
      able.push_back(Described(*protocol));
    }
  }
  if (computation.signature.has_shares() && method.security > Security::kSemiHonest)
    throw BadInput("shares as inputs or outputs are for semi-honest jobs only, since a partner could alter its own");
  throw BadInput("{}; {}", fmt::join(lacks, ", "),
                 able.empty() ? "no protocol has all that this program needs"
                              : fmt::format("this program runs under {}", fmt::join(able, ", ")));
}

}  // namespace duet
