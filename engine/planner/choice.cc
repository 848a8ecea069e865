#include "engine/planner/choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/planner/binding.h"
#include "engine/planner/arithmetise.h"
#include "engine/ir/wraps.h"
#include "engine/backends/additive/additive.h"
#include "engine/backends/authenticated/authenticated.h"
#include "engine/backends/cut_and_choose/cut_and_choose.h"
#include "engine/backends/gmw/gmw.h"
#include "engine/backends/spdz/spdz.h"
#include "engine/backends/yao/yao.h"
#include "engine/arithmetic/translation.h"

namespace duet {
namespace {

constexpr auto kSecurityNames = std::to_array<std::string_view>({"semi-honest", "covert", "malicious"});

constexpr std::uint64_t kMostGatesMadeShallow = 1 << 22;
constexpr std::uint64_t kFlightsToStartFerret = 4;
// With Ferret, a fast link leaves OTs bound by the cores.
constexpr std::uint64_t kMicrosecondsPerTile = 2;
constexpr Network kDefaultNetwork = {20, 100'000'000};

bool Allows(const Method& method, const Backend& protocol) {
  return protocol.garbling() == method.garbling &&
         (method.protocol == kAuto ? protocol.security() >= method.security
                                   : protocol.name() == method.protocol && protocol.security() == method.security);
}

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

BadInput WhyNoneFits(const Method& method) {
  const auto any = [](const Backend& /*protocol*/) { return true; };
  const auto names = ValuesOf(&Backend::name, any);
  if (method.protocol != kAuto && std::ranges::count(names, method.protocol) == 0)
    return BadInput("'{}' is not a protocol; they are auto, {}", Printable(method.protocol), fmt::join(names, ", "));
  const auto offering =
      ValuesOf(&Backend::name, [&](const Backend& each) { return each.garbling() == method.garbling; });
  if (offering.empty()) {
    return BadInput("'{}' is not a garbling scheme; they are {}", Printable(method.garbling),
                    fmt::join(ValuesOf(&Backend::garbling, any), ", "));
  }
  if (method.protocol != kAuto && std::ranges::count(offering, method.protocol) == 0)
    return BadInput("{} does not garble with {}; that is for {}", method.protocol, method.garbling,
                    fmt::join(offering, " and "));
  const auto enough =
      ValuesOf(&Backend::name, [&](const Backend& each) { return each.security() >= method.security; });
  return BadInput("{} is only semi-honest; {} security needs one of {}",
                  method.protocol == kAuto ? method.garbling : method.protocol, SecurityName(method.security),
                  fmt::join(enough, ", "));
}

// For a row of the table that is yao's, its twin in which the method's party garbles.
const Backend* WithGarbler(const Backend* protocol, std::optional<Party> garbler) {
  if (!garbler || protocol->name() != kYaoName) return protocol;
  const auto schemes = [](Party party) {
    return std::array{Yao(kHalfGates, party), Yao(kGrr3, party), Yao(kPrfSs, party)};
  };
  static const std::array kByGarbler = {schemes(Party::k0), schemes(Party::k1)};
  return &*std::ranges::find(kByGarbler.at(IndexOf(*garbler)), protocol->garbling(), &Yao::garbling);
}

Plan PlanIn(PlanTarget style, const Outline& outline, CircuitCache& cache) {
  if (style.fields) return PlanOnTape(outline.source, cache);
  if (style.bound) return MakePlan(BindInputs(outline), style.family, cache);
  try {
    if (std::optional<Computation> additive = style.rings ? Arithmetise(*outline.source) : std::nullopt) {
      return PlanIn({style.family}, MakeOutline(*std::move(additive)), cache);
    }
  } catch (const BadInput&) {
    return PlanIn({style.family}, outline, cache);  // The conversions took it past a limit that bits alone stay within.
  }
  // Shallow circuits are several times the size, so near a limit only the small ones are tried.
  return MakePlan(outline, outline.estimated_gates > kMostGatesMadeShallow ? Family::kSize : style.family, cache);
}

// In microseconds, and in integers, so that every machine gets the same figure.
__uint128_t TimeOn(const Network& network, const Cost& cost) {
  const __uint128_t busier_direction = std::ranges::max(cost.UnpooledTraffic());
  __uint128_t tiles = 0;
  for (const Demand& demand : cost.demands) tiles += demand.tiles();
  return busier_direction * 8'000'000 / network.bits_per_second + tiles * kMicrosecondsPerTile +
         __uint128_t{cost.UnpooledFlights()} * network.round_trip_ms * 500;
}

}  // namespace

std::array<std::uint64_t, 2> Cost::UnpooledTraffic() const {
  std::array traffic = {sent, received};
  for (const Demand& demand : demands) {
    traffic[0] += demand.BytesSent(demand.kind);
    traffic[1] += demand.BytesSent(Describe(demand.kind).counterpart);
  }
  return traffic;
}

std::uint64_t Cost::UnpooledFlights() const {
  std::uint64_t all = flights;
  for (const Demand& demand : demands) {
    if (demand.checks() == OtChecks::kOn) all += Describe(demand.kind).flights;
    if (demand.uses_ferret()) all += kFlightsToStartFerret;
  }
  return all;
}

Network AgreeOnNetwork(const Network& ours, const Network& theirs) {
  const std::uint32_t delay = std::max(ours.round_trip_ms, theirs.round_trip_ms);
  const std::uint64_t given = LowerLimit(ours.bits_per_second, theirs.bits_per_second);
  const OtSource ot = AgreeOnOtSource(ours.ot, theirs.ot);
  return {delay > 0 ? delay : kDefaultNetwork.round_trip_ms,
          given > 0 ? given : kDefaultNetwork.bits_per_second,
          AgreeOnStrategy({ours.strategy, ours.bits_per_second}, {theirs.strategy, theirs.bits_per_second}, ot),
          std::clamp(std::max(ours.tau, theirs.tau), kLeastTau, kMostTau),
          ot,
          AgreeOnOtChecks(ours.checks, theirs.checks)};
}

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

std::span<const Backend* const> Backends() {
  static const std::array kYao = {Yao(kHalfGates), Yao(kGrr3), Yao(kPrfSs)};
  static const Gmw kGmw;
  static const Additive kAdditive;
  static const std::array kCopies = {CutAndChoose(kCovertOdds), CutAndChoose(kCovertOdds, kGrr3),
                                     CutAndChoose(kMaliciousOdds), CutAndChoose(kMaliciousOdds, kGrr3)};
  static const Authenticated kAuthenticated;
  static const Spdz kSpdz;
  static const auto kProtocols =
      std::to_array<const Backend*>({&kYao[0], &kYao[1], &kYao[2], &kGmw, &kAdditive, &kCopies[0], &kCopies[1],
                                      &kCopies[2], &kCopies[3], &kAuthenticated, &kSpdz});
  return kProtocols;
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

Cost Choice::Price(Party party) const {
  Cost cost = protocol->Price(plan, party);
  for (Demand& demand : cost.demands) demand.options = options;
  return cost;
}

Choice Choose(const Method& method, const Outline& outline, const Network& agreed, CircuitCache& cache) {
  CheckMethod(method, *outline.source);
  const GeneratorOptions options{.strategy = agreed.strategy.value_or(TripleStrategy::kOneOfTwo),
                      .tau = agreed.tau,
                      .ot = agreed.ot,
                      .checks = agreed.checks};
  std::optional<Choice> best;
  __uint128_t best_time = 0;
  std::optional<BadInput> past_limit;
  for (const Backend* protocol : Backends()) {
    const bool is_stronger = protocol->security() > Security::kSemiHonest;
    if (is_stronger && (best || past_limit) && method.security == Security::kSemiHonest) break;
    if (!Allows(method, *protocol) || !protocol->WhyUnsupported(*outline.source).empty()) continue;
    try {
      for (const PlanTarget style : protocol->targets()) {
        Choice choice{WithGarbler(protocol, method.garbler), PlanIn(style, outline, cache), options};
        const __uint128_t time = TimeOn(agreed, choice.Price(Party::k0));
        if (best && time >= best_time) continue;
        best = std::move(choice);
        best_time = time;
      }
    } catch (const BadInput& error) {
      if (!past_limit) past_limit = error;
    }
  }
  if (!best) throw BadInput(past_limit.value());
  return *std::move(best);
}

}  // namespace duet
