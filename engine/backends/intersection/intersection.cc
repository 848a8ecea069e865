#include "engine/backends/intersection/intersection.h"

#include <array>

#include "engine/backends/intersection/plain_lookup.h"
#include "engine/runtime/executor.h"

namespace duet {

std::string Intersection::WhyUnsupported(const Computation& computation) const {
  if (std::string lack = Backend::WhyUnsupported(computation); !lack.empty()) return lack;
  const std::variant<PlainLookup, std::string> lookup = FindPlainLookup(computation);
  if (const auto* lack = std::get_if<std::string>(&lookup)) return *lack;
  return computation.allows_extra_keys ? "" : "the program's consent, which is the statement 'allow extra_keys'";
}

std::span<const PlanTarget> Intersection::targets() const {
  static constexpr std::array kTargets = {PlanTarget{PlanTarget::Kind::kIntersection}};
  return kTargets;
}

Cost Intersection::Price(const Plan& plan, Party party) const {
  Cost cost{.domain = KeyDomain::kCutAndChoose};
  for (const PlannedOperator& planned : plan.operators) cost.memory += planned.op->scratch_bytes();
  PriceMessages(plan, party, cost);
  return cost;
}

Values Intersection::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  ClearRegisters clear(*plan.computation, inputs, {OwnerOf(context.party)}, context.task,
                       [&context] { context.observer.CheckStop(); });
  Values shares;
  Values outputs;
  plan.operators.at(0).op->RunMessages({.context = context, .clear = clear, .shares = shares, .outputs = outputs});
  context.peer.Flush();
  return outputs;
}

}  // namespace duet
