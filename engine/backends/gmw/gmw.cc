#include "engine/backends/gmw/gmw.h"

#include <algorithm>

#include "engine/backends/gmw/and_level.h"
#include "engine/runtime/executor.h"
#include "engine/runtime/footprint.h"
#include "engine/runtime/sliced_machine.h"

namespace duet {
namespace {

class SharedGates final : public SlicedMachine {
 public:
  SharedGates(const Plan& plan, LocalInputStream& local_inputs, const Context& context, WideAndsByOts when)
      : SlicedMachine(plan, local_inputs, context.party == Party::k0), context_(context), level_(plan, context, when) {}

  void And(std::span<const SlotGate> gates) override {
    context_.observer.Progress(ands_done_);
    if (gates.empty()) return;
    level_.Mask(slots(), part(), gates, rows());
    level_.Exchange();
    level_.Unmask(slots());
    ands_done_ += gates.size() * rows();
  }

 private:
  const Context& context_;
  AndLevel level_;
  std::uint64_t ands_done_ = 0;
};

}  // namespace

LocalInputStream InputStreamOfShares(const Plan& plan, const Values& inputs, const Context& context) {
  std::vector supplied = {OwnerOf(context.party)};
  if (context.party == Party::k0) supplied.push_back(Owner::kPublic);
  return {plan, kSlicedBatching, inputs, supplied, [&context] { context.observer.CheckStop(); }, context.task};
}

// Shallow circuits save rounds, but with many rows their extra gates cost more than those.
std::span<const PlanTarget> Gmw::targets() const {
  constexpr auto kBits = PlanTarget::Kind::kBits;
  constexpr auto kByMessages = PlanTarget::Tables::kByMessages;
  static constexpr std::array kTargets = {PlanTarget{kBits, Family::kDepth}, PlanTarget{kBits, Family::kSize},
                                          PlanTarget{kBits, Family::kDepth, kByMessages},
                                          PlanTarget{kBits, Family::kSize, kByMessages}};
  return kTargets;
}

Cost Gmw::Price(const Plan& plan, Party party) const {
  const Footprint bits = FootprintOf(plan, kSlicedBatching);
  Cost cost{.and_gates = plan.and_gates, .work = plan.and_gates, .memory = (bits.sliced_joint + bits.clear) / 8};
  AndLevel::Price(plan, party, when_, cost);
  PriceMessages(plan, party, cost);
  return cost;
}

Values Gmw::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  LocalInputStream local_inputs = InputStreamOfShares(plan, inputs, context);
  SharedGates gates(plan, local_inputs, context, when_);
  return RunOperators(plan, kSlicedBatching, gates, local_inputs, context);
}

}  // namespace duet
