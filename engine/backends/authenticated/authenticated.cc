#include "engine/backends/authenticated/authenticated.h"

#include <algorithm>

#include "engine/backends/authenticated/labels.h"

namespace duet {
namespace {

std::uint64_t BytesSentBy(const Plan& plan, Party party) {
  const std::uint64_t two_bits_each = Bits::BytesFor(2 * plan.and_gates);
  const std::uint64_t disclosure = Disclosure::BytesFor(OutputBits(plan, Other(party)));
  const std::uint64_t either = two_bits_each + 2 * MacAccumulator::kBytes + disclosure;
  if (party != GarblerOf(plan)) return either + two_bits_each + disclosure;
  return either + JobKeys::kBytes + 2 * sizeof(Block) * plan.and_gates + Bits::BytesFor(plan.and_gates);
}

}  // namespace

Cost Authenticated::Price(const Plan& plan, Party party) const {
  Cost cost{.and_gates = plan.and_gates,
            .work = plan.and_gates,
            .sent = BytesSentBy(plan, party),
            .received = BytesSentBy(plan, Other(party)),
            .flights = 3 + 2 * DivideRoundingUp(plan.and_gates, kAndsPerSegment),
            .memory = MemoryOfWires(plan, kGarbledBatching, 3) + Masks::Memory(plan) + plan.computation->OutputBytes() +
                      (party == GarblerOf(plan) ? 2 : 1) * sizeof(std::uint64_t) * OutputBits(plan, party),
            .domain = KeyDomain::kAuthenticated};
  cost.Use(Kind::kAuthenticatedTriples, plan.and_gates);
  MaskedInputs::Price(plan, party, cost);
  return cost;
}

Values Authenticated::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  const ReuseOfLargeArrays reuse;
  const BitKey key(context.supply.task_keys());
  StreamIds streams(context.task);
  Masks masks(plan, inputs, context, key, streams);
  Labels labels(plan, context, key, masks, streams);
  const Bits outputs = context.party == GarblerOf(plan) ? labels.Garble() : labels.Evaluate();
  context.peer.Flush();
  return CheckedOutputs(outputs, plan, kGarbledBatching, context);
}

}  // namespace duet
