#include "engine/backends/cut_and_choose/cut_and_choose.h"

#include "engine/backends/cut_and_choose/output_mac.h"
#include "engine/backends/cut_and_choose/roles.h"
#include "engine/backends/yao/yao.h"
#include "engine/correlations/commitments.h"

namespace duet {

Layout::Layout(const Plan& planned, const Odds& chosen, const Scheme& garbling)
    : plan(planned),
      odds(chosen),
      scheme(garbling),
      garbler(GarblerOf(planned)),
      garblers_outputs(OutputBits(planned, garbler)),
      evaluators_outputs(OutputBits(planned, Other(garbler))) {}

std::uint64_t Layout::and_gates() const { return plan.and_gates + mac_words() * WordProduct().and_gates; }

Cost CutAndChoose::Price(const Plan& plan, Party party) const {
  const Layout layout(plan, odds_, scheme_);
  const bool garbles = party == layout.garbler;
  const Demand ots{garbles ? Kind::kCheckedOtSend : Kind::kCheckedOtReceive, layout.encoded_bits()};
  const std::uint64_t colours = Bits::BytesFor(layout.garblers_bits());
  const std::uint64_t each = 2 * sizeof(Digest) + layout.pulses() + sizeof(Promise) + ots.items * sizeof(Block);
  const std::uint64_t body = 3 * sizeof(Block) * layout.garblers_bits() + layout.and_gates() * scheme_.table_bytes() +
                             Bits::BytesFor(layout.result_bits());
  const std::uint64_t from_garbler = 2 * Commitments::kTossBytes + odds_.copies * each + odds_.opened * sizeof(Seed) +
                                     odds_.evaluated() * (colours + sizeof(Digest) + body);
  const std::uint64_t from_evaluator = sizeof(Block) + Bits::BytesFor(ots.items) + 2 * Commitments::kTossBytes +
                                       odds_.opened * layout.pulses() + Bits::BytesFor(layout.returned_bits());
  Cost cost{.and_gates = plan.and_gates,
            .work = 2 * std::uint64_t{odds_.copies} * layout.and_gates(),
            .sent = garbles ? from_garbler : from_evaluator,
            .received = garbles ? from_evaluator : from_garbler,
            .flights = 11,
            .memory = GarblingMemory(plan, scheme_) + kMiB + plan.computation->OutputBytes() +
                      sizeof(Block) * (5 * ots.items + layout.garblers_bits() + layout.garblers_outputs) +
                      (odds_.evaluated() + 4) * colours + 2 * layout.result_bits() + plan.FedBits(Owner::kPublic) / 8,
            .domain = KeyDomain::kCutAndChoose};
  cost.Use(ots.kind, ots.items);
  return cost;
}

Values CutAndChoose::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  const Layout layout(plan, odds_, scheme_);
  const Bits outputs = context.party == layout.garbler ? GarbleCopies(PrepareCopies(layout, inputs, context))
                                                       : EvaluateCopies(layout, inputs, context);
  context.peer.Flush();
  return CheckedOutputs(outputs, plan, kGarbledBatching, context);
}

}  // namespace duet
