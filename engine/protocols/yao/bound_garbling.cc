#include "engine/protocols/yao/bound_garbling.h"

#include <array>

#include "engine/plan/feed.h"
#include "engine/protocols/yao/block_machine.h"

namespace duet {

std::string BoundGarbling::Lack(const Computation& computation) const {
  return computation.signature.has_shares() ? "shares as inputs or outputs" : Protocol::Lack(computation);
}

std::span<const Style> BoundGarbling::styles() const {
  static constexpr std::array kStyles = {Style{.family = Family::kSize, .bound = true}};
  return kStyles;
}

void TakeFedBits(const Plan& plan, const Values& inputs, Owner owner, const Context& context, Bits& bits,
                 std::uint64_t at) {
  Feed feed(plan, kGarbledBatching, inputs, {owner}, [&] { context.observer.CheckStop(); }, context.task);
  feed.Take(bits.words(), at, feed.total_bits());
}

Bits FedBitsOf(const Plan& plan, const Values& inputs, Owner owner, const Context& context) {
  Bits bits(plan.FedBits(owner));
  TakeFedBits(plan, inputs, owner, context, bits);
  return bits;
}

Values CheckedOutputs(const Bits& bits, const Plan& plan, const Context& context) {
  Values outputs = OutputsFrom(bits, plan, kGarbledBatching, context.party);
  if (!plan.computation->has_verdict) return outputs;
  context.supply.keying().guard.Judge(outputs.back().value().Bit(0, 0) == 1,
                                      "it gave an order that does not sort its rows");
  outputs.pop_back();
  return outputs;
}

}  // namespace duet
