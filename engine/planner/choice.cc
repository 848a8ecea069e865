#include "engine/planner/choice.h"

#include <algorithm>
#include <utility>

namespace duet {
namespace {

// A tile is 128 OTs. With Ferret, a fast link leaves OTs bound by the cores.
constexpr std::uint64_t kMicrosecondsPerTile = 2;
constexpr Network kDefaultNetwork = {20, 100'000'000};
// An offer garbles if its largest job sends at most this, both ways together and with empty pools.
constexpr std::uint64_t kMostBytesToGarble = 64'000'000;

// The time is in microseconds, and in integers, so that every machine gets the same figure.
__uint128_t TimeOn(const Network& network, const Cost& cost) {
  const __uint128_t busier_direction = std::ranges::max(cost.UnpooledTraffic());
  __uint128_t tiles = 0;
  for (const Demand& demand : cost.demands) tiles += demand.tiles();
  return busier_direction * 8'000'000 / network.bits_per_second + tiles * kMicrosecondsPerTile +
         __uint128_t{cost.UnpooledFlights()} * network.round_trip_ms * 500;
}

Cost PriceWith(const GeneratorOptions& options, const Backend& protocol, const Plan& plan, Party party) {
  Cost cost = protocol.Price(plan, party);
  for (Demand& demand : cost.demands) demand.options = options;
  return cost;
}

}  // namespace

Network AgreeOnNetwork(const Network& ours, const Network& theirs) {
  const std::uint32_t delay = std::max(ours.round_trip_ms, theirs.round_trip_ms);
  const std::uint64_t given = LowerLimit(ours.bits_per_second, theirs.bits_per_second);
  return {.round_trip_ms = delay > 0 ? delay : kDefaultNetwork.round_trip_ms,
          .bits_per_second = given > 0 ? given : kDefaultNetwork.bits_per_second,
          .generators = AgreeOnGenerators(ours.generators, theirs.generators, given),
          .checks = AgreeOnOtChecks(ours.checks, theirs.checks)};
}

Cost Choice::Price(Party party) const { return PriceWith(options, *protocol, plan, party); }

Choice Choose(const Method& method, Planner& planner, const Network& agreed) {
  CheckMethod(method, planner.source());
  const GeneratorOptions options = OptionsFrom(agreed.generators, agreed.checks);
  const Backend* best = nullptr;
  const Plan* best_plan = nullptr;
  __uint128_t best_time = 0;
  std::optional<BadInput> past_limit;
  for (const Backend* protocol : Backends()) {
    const bool is_stronger = protocol->security() > Security::kSemiHonest;
    if (is_stronger && (best != nullptr || past_limit) && method.security == Security::kSemiHonest) break;
    if (!Allows(method, *protocol) || !protocol->WhyUnsupported(planner.source()).empty()) continue;
    try {
      for (const PlanTarget target : protocol->targets()) {
        const Backend* const candidate = WithGarbler(protocol, method.garbler);
        const Plan& plan = planner.PlanFor(target);
        const __uint128_t time = TimeOn(agreed, PriceWith(options, *candidate, plan, Party::k0));
        if (best != nullptr && time >= best_time) continue;
        best = candidate;
        best_plan = &plan;
        best_time = time;
      }
    } catch (const BadInput& error) {
      if (!past_limit) past_limit = error;
    }
  }
  if (best == nullptr) throw BadInput(past_limit.value());
  return {.protocol = best, .plan = *best_plan, .options = options};
}

std::string ChooseForOffer(Method method, Party party, const Computation& sketch, std::optional<Computation> largest,
                           const Network& network, CircuitCache& circuits) {
  if (method.protocol != kAuto || method.security > Security::kSemiHonest) return method.protocol;
  method.garbler = party;
  Method garbled = method;
  garbled.protocol = kYaoName;
  if (!CanRun(garbled, sketch)) return method.protocol;
  if (!largest) return garbled.protocol;
  try {
    Planner planner(*std::move(largest), circuits);
    const Network agreed = AgreeOnNetwork(network, {});
    if (Choose(garbled, planner, agreed).Price(party).unpooled_bytes() <= kMostBytesToGarble) return garbled.protocol;
    const Backend& fastest = *Choose(method, planner, agreed).protocol;
    return fastest.security() == Security::kSemiHonest ? std::string(fastest.name()) : garbled.protocol;
  } catch (const BadInput&) {
    return garbled.protocol;  // The largest job cannot be planned, and smaller ones may be.
  }
}

}  // namespace duet
