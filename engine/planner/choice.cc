#include "engine/planner/choice.h"

#include <set>
#include <utility>

namespace duet {
namespace {

// An offer garbles if its largest job sends at most this, both ways together and with empty pools.
constexpr std::uint64_t kMostBytesToGarble = 64'000'000;

Cost PriceWith(const GeneratorOptions& options, const Backend& protocol, const Plan& plan, Party party) {
  Cost cost = protocol.Price(plan, party);
  for (Demand& demand : cost.demands) demand.options = options;
  return cost;
}

}  // namespace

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
    std::set<const Plan*> priced;  // Targets that make no difference to a job give the same plan.
    for (const PlanTarget target : protocol->targets()) {
      if (!planner.Admits(target)) continue;
      try {
        const Backend* const candidate = WithGarbler(protocol, method.garbler);
        const Plan& plan = planner.PlanFor(target);
        if (!priced.insert(&plan).second) continue;
        const __uint128_t time = TimeOn(agreed, PriceWith(options, *candidate, plan, Party::k0));
        if (best != nullptr && time >= best_time) continue;
        best = candidate;
        best_plan = &plan;
        best_time = time;
      } catch (const BadInput& error) {
        if (!past_limit) past_limit = error;
      }
    }
  }
  if (best == nullptr && !past_limit && method.protocol != kAuto)
    return Choose({.security = method.security, .protocol = std::string(kAuto), .garbling = method.garbling}, planner,
                  agreed);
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
    Planner planner(*std::move(largest), circuits, NoExtraAnswers());
    const Network agreed = AgreeOnNetwork(network, {});
    if (Choose(garbled, planner, agreed).Price(party).unpooled_bytes() <= kMostBytesToGarble) return garbled.protocol;
    const Backend& fastest = *Choose(method, planner, agreed).protocol;
    return fastest.security() == Security::kSemiHonest ? std::string(fastest.name()) : garbled.protocol;
  } catch (const BadInput&) {
    return garbled.protocol;  // The largest job cannot be planned, and smaller ones may be.
  }
}

}  // namespace duet
