#include "engine/backends/bound/masked_inputs.h"

#include "engine/backends/bound/bound_backend.h"

namespace duet {
namespace {

Kind KindOfMasks(bool owns) { return owns ? Kind::kAuthenticatedOwnMasks : Kind::kAuthenticatedPeerMasks; }

}  // namespace

MaskedInputs::MaskedInputs(const Plan& plan, const Batching& batching, const Values& inputs, const Context& context)
    : context_(context) {
  for (const Owner owner : {Owner::kPublic, Owner::kParty0, Owner::kParty1}) {
    masked_.at(static_cast<std::size_t>(owner)) = owner == OwnerOf(Other(context.party))
                                                      ? Bits(plan.FedBits(owner))
                                                      : FedBitsOf(plan, batching, inputs, owner, context);
  }
}

void MaskedInputs::Price(const Plan& plan, Party party, Cost& cost) {
  for (const Party owner : {Party::k0, Party::k1}) {
    const Demand masks{KindOfMasks(owner == party), plan.FedBits(OwnerOf(owner))};
    cost.Use(masks.kind, masks.items);
    cost.flights += masks.blocks();
    (owner == party ? cost.sent : cost.received) += Bits::BytesFor(masks.items);
  }
  for (const std::uint64_t bits : plan.fed_bits) cost.memory += Bits::BytesFor(bits);
}

// Every block but the last is whole bytes.
void MaskedInputs::MaskNextBlock(bool owns) {
  OpenBlock& masks = masks_.at(owns ? 1 : 0);
  masks.block = std::get<BitMasks>(context_.supply.Take(KindOfMasks(owns))).items;
  masks.used = 0;
  Bits& masked = masked_.at(static_cast<std::size_t>(OwnerOf(owns ? context_.party : Other(context_.party))));
  const MutableBytes bytes = masked.bytes().subspan(masks.masked / 8, Bits::BytesFor(masks.block.size()));
  for (const Block& mask : masks.block) masked.Flip(masks.masked++, BitOf(mask, 0));
  owns ? context_.peer.Send(bytes) : context_.peer.Receive(bytes);
}

}  // namespace duet
