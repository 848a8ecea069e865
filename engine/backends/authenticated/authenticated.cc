#include "engine/backends/authenticated/authenticated.h"

#include <algorithm>

#include "engine/backends/authenticated/labels.h"

namespace duet {
namespace {

// The job's own lane and those that help it.
constexpr std::uint64_t kBlocksMadeAtOnce = 4;

std::uint64_t BytesSentBy(const Plan& plan, Party party) {
  const std::uint64_t two_bits_each = Bits::BytesFor(2 * plan.and_gates);
  const std::uint64_t disclosure = Disclosure::BytesFor(OutputBits(plan, Other(party)));
  const std::uint64_t either =
      Bits::BytesFor(plan.FedBits(OwnerOf(party))) + two_bits_each + 2 * MacAccumulator::kBytes + disclosure;
  if (party != GarblerOf(plan)) return either + two_bits_each + disclosure;
  return either + JobKeys::kBytes + 2 * sizeof(Block) * plan.and_gates + Bits::BytesFor(plan.and_gates);
}

}  // namespace

Cost Authenticated::Price(const Plan& plan, Party party) const {
  const Demand triples{Kind::kAuthenticatedTriples, plan.and_gates};
  Cost cost{.and_gates = plan.and_gates,
            .work = plan.and_gates,
            .sent = BytesSentBy(plan, party),
            .received = BytesSentBy(plan, Other(party)),
            .flights = 3 + 2 * DivideRoundingUp(plan.and_gates, kAndsPerSegment),
            .memory = MemoryOfWires(plan, 3) + Masks::Memory(plan) + plan.computation->OutputBytes() +
                      (party == GarblerOf(plan) ? 2 : 1) * sizeof(std::uint64_t) * OutputBits(plan, party) +
                      std::min(triples.blocks(), kBlocksMadeAtOnce) * AndTripleMemory(triples.ItemsInBlock(0)),
            .domain = KeyDomain::kAuthenticated};
  cost.Use(triples.kind, triples.items);
  for (const Party owner : {Party::k0, Party::k1}) {
    const Demand masks{owner == party ? Kind::kAuthenticatedOwnMasks : Kind::kAuthenticatedPeerMasks,
                       plan.FedBits(OwnerOf(owner))};
    cost.Use(masks.kind, masks.items);
    cost.flights += masks.blocks();
  }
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
  return CheckedOutputs(outputs, plan, context);
}

}  // namespace duet
