#include "engine/backends/bound/bound_backend.h"

#include <array>

#include "engine/runtime/executor.h"
#include "engine/runtime/local_input_stream.h"

namespace duet {

std::string BoundBackend::WhyUnsupported(const Computation& computation) const {
  return computation.signature.has_shares() ? "shares as inputs or outputs" : Backend::WhyUnsupported(computation);
}

std::span<const PlanTarget> BoundBackend::targets() const {
  static constexpr std::array kTargets = {PlanTarget{PlanTarget::Kind::kBound}};
  return kTargets;
}

void TakeFedBits(const Plan& plan, const Batching& batching, const Values& inputs, Owner owner, const Context& context,
                 Bits& bits, std::uint64_t at) {
  LocalInputStream local_inputs(plan, batching, inputs, {owner}, [&] { context.observer.CheckStop(); }, context.task);
  local_inputs.Take(bits.words(), at, plan.FedBits(owner));
}

Bits FedBitsOf(const Plan& plan, const Batching& batching, const Values& inputs, Owner owner, const Context& context) {
  Bits bits(plan.FedBits(owner));
  TakeFedBits(plan, batching, inputs, owner, context, bits);
  return bits;
}

Values CheckedOutputs(const Bits& bits, const Plan& plan, const Batching& batching, const Context& context) {
  Values outputs = OutputsFrom(bits, plan, batching, context.party);
  if (!plan.computation->has_verdict) return outputs;
  context.supply.task_keys().guard.Judge(outputs.back().value().Bit(0, 0) == 1,
                                         "it gave an order that does not sort its rows");
  outputs.pop_back();
  return outputs;
}

}  // namespace duet
