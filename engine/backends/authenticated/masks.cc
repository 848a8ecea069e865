#include "engine/backends/authenticated/masks.h"

#include <algorithm>
#include <utility>

#include "engine/correlations/commitments.h"

namespace duet {
namespace {

std::uint64_t MostAndsHeld(const Plan& plan) {
  return std::min(plan.and_gates, kAndsPerSegment + WidestLevel(plan, kGarbledBatching));
}

StreamId OutputStream(const Context& context, Party learner) {
  return StreamIds({Hasher("duet output masks").Add(context.task.digest).Add(IndexOf(learner)).Finish()})
      .Next(kJobsLabels);
}

}  // namespace

Masks::Masks(const Plan& plan, const Values& inputs, const Context& context, const BitKey& key, StreamIds& streams)
    : BlockMachine(plan, std::array<Block, 4>{}, [&context] { context.observer.CheckStop(); }),
      plan_(plan),
      context_(context),
      key_(key),
      openings_(streams, kJobsLabels, context.supply.task_keys().leads),
      to_peer_(OutputStream(context, Other(context.party)), nullptr, OutputBits(plan, Other(context.party))),
      from_peer_(OutputStream(context, context.party), &key.delta(), OutputBits(plan, context.party)),
      own_output_shares_(OutputBits(plan, context.party)),
      inputs_(plan, kGarbledBatching, inputs, context),
      batches_(JointBatches(plan, kGarbledBatching, *this)),
      ands_(MostAndsHeld(plan)) {}

std::uint64_t Masks::Memory(const Plan& plan) { return MostAndsHeld(plan) * sizeof(MaskedAnd); }

std::span<MaskedAnd> Masks::NextSegment() {
  if (opened_ > 0) std::copy(ands_.begin() + opened_, ands_.begin() + filled_, ands_.begin());
  for (filled_ -= opened_; filled_ < kAndsPerSegment && Advance();) {
  }
  opened_ = std::min(filled_, kAndsPerSegment);
  const std::span<MaskedAnd> segment = std::span(ands_).first(opened_);
  if (!segment.empty()) Open(segment);
  return segment;
}

bool Masks::Advance() {
  if (!loop_.done()) {
    loop_.RunLevel(*this);
    return true;
  }
  if (batch_) {
    StoreBatch(plan_, *batch_, *this, [&](const Sink& sink, const Batch& /*batch*/, std::span<const Slot> slots) {
      KeepOutputs(sink, slots);
    });
    CountWork(batch_->step->joint.circuit->slots);
  }
  batch_ = batches_.Next();
  if (batch_) {
    LoadBatch(*batch_, *this);
    loop_ = GateLoop(*batch_->step->joint.circuit);
  }
  return batch_.has_value();
}

void Masks::KeepOutputs(const Sink& sink, std::span<const Slot> slots) {
  const Audience audience = plan_.signature().outputs[sink.to].audience;
  for (const Slot slot : slots) {
    const std::span<const Block> wires = Wires(slot);
    for (std::size_t i = 0; i < wires.size(); i += 2) {
      const SharedBit mask{wires[i], wires[i + 1]};
      if (Includes(audience, Other(context_.party))) to_peer_.Add(mask.mac);
      if (!Includes(audience, context_.party)) continue;
      from_peer_.Add(mask.key);
      own_output_shares_.Put(mask.share());
    }
  }
}

// With d = left ^ a and e = right ^ b, the product is c ^ d right ^ e left ^ d e.
void Masks::And(std::span<const SlotGate> gates) {
  ForEachGate<SharedBit>(RunOf(gates), [&](std::size_t /*n*/, const SharedBit& left, const SharedBit& right) {
    if (triples_used_ == triples_.items.size()) {
      triples_ = {SecretArray<AndTriple>(0)};
      triples_ = std::get<AndTriples>(context_.supply.Take(Kind::kAuthenticatedTriples));
      triples_used_ = 0;
    }
    const AndTriple& triple = triples_.items[triples_used_++];
    const SharedBit d = left ^ triple.a;
    const SharedBit e = right ^ triple.b;
    openings_.Sent(d.mac);
    openings_.Sent(e.mac);
    ands_[filled_++] = {
        left, right, triple.c ^ triple.mask, {WithLowestBit(d.key, d.share()), WithLowestBit(e.key, e.share())}};
    return triple.mask;
  });
}

void Masks::Open(std::span<MaskedAnd> segment) {
  Bits ours(2 * segment.size());
  for (const MaskedAnd& gate : segment) {
    for (const Block& kept : gate.kept) ours.Put(BitOf(kept, 0));
  }
  Bits theirs(ours.size());
  context_.peer.Exchange(ours.bytes(), theirs.bytes());
  ours ^= theirs;
  for (std::size_t at = 0; MaskedAnd & gate : segment) {
    const std::uint64_t d = ours[at];
    const std::uint64_t e = ours[at + 1];
    for (const Block& kept : gate.kept) openings_.Received(key_.MacFor(WithLowestBit(kept, 0), theirs[at++]));
    gate.rest ^= Times(d, gate.right) ^ Times(e, gate.left) ^ key_.Constant(d & e);
  }
}

void Masks::NextInputs(Owner owner, std::span<Block> wires) {
  for (std::size_t i = 0; i < wires.size(); i += 2) {
    const SharedBit mask = inputs_.NextMask(owner);
    wires[i] = mask.mac;
    wires[i + 1] = mask.key;
  }
}

Bits Masks::ReceiveOutputMasks() {
  own_output_shares_ ^= from_peer_.Receive(context_.peer, context_.supply.task_keys().guard);
  return std::move(own_output_shares_);
}

}  // namespace duet
