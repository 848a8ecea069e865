#include "engine/backends/yao/yao.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/crypto/random.h"
#include "engine/operators/open.h"
#include "engine/backends/yao/garbling.h"
#include "engine/backends/yao/input_labels.h"

namespace duet {
namespace {

Values RunGarbler(const Plan& plan, const Scheme& scheme, LocalInputStream& local_inputs, const Context& context) {
  const Secret offset(WithLowestBit(Random<Block>(), 1));
  const Owner evaluator = OwnerOf(Other(context.party));
  LabelStream evaluators = EvaluatorsLabelsAtGarbler(plan.FedBits(evaluator), context, {scheme, *offset});
  const JobKeys keys(context, true);
  LabelStream own = GarblersOwnLabels(local_inputs, keys.label_seed, {scheme, *offset});
  Garbling garbler(plan,
                   {scheme, keys.hash_key, &*offset,
                    [&](Owner owner, std::span<Block> wires) { (owner == evaluator ? evaluators : own).Next(wires); },
                    [&](MutableBytes piece) { context.peer.Send(piece); },
                    [&](std::uint64_t tables) { context.observer.Progress(tables); }});
  return Execute(plan, kGarbledBatching, garbler);
}

Values RunEvaluator(const Plan& plan, const Scheme& scheme, LocalInputStream& local_inputs, const Context& context) {
  LabelStream own = EvaluatorsOwnLabels(local_inputs, context);
  const JobKeys keys(context, false);
  LabelStream garblers = GarblersLabelsAtEvaluator(
      plan.FedBits(OwnerOf(Other(context.party))) + plan.FedBits(Owner::kPublic), keys.label_seed);
  Garbling evaluator(plan,
                     {scheme, keys.hash_key, nullptr,
                      [&](Owner owner, std::span<Block> wires) { (local_inputs.Supplies(owner) ? own : garblers).Next(wires); },
                      [&](MutableBytes piece) { context.peer.Receive(piece); },
                      [&](std::uint64_t tables) { context.observer.Progress(tables); }});
  return Execute(plan, kGarbledBatching, evaluator);
}

}  // namespace

JobKeys::JobKeys(const Context& context, bool garbles) {
  auto seed = Random<std::array<std::uint8_t, kBytes>>();
  garbles ? context.peer.Send(seed) : context.peer.Receive(seed);
  const auto both = Hasher("duet yao").Add(context.task.digest).Add(seed).FinishAsBlocks();
  hash_key = both[0];
  label_seed = both[1];
}

Party GarblerOf(const Plan& plan) {
  return plan.FedBits(Owner::kParty0) >= plan.FedBits(Owner::kParty1) ? Party::k0 : Party::k1;
}

std::span<const PlanTarget> Yao::targets() const {
  static constexpr std::array kTargets = {PlanTarget{Family::kSize}};
  return kTargets;
}

Cost Yao::Price(const Plan& plan, Party party) const {
  const bool garbles = party == Garbler(plan);
  const Demand ots{garbles ? Kind::kOtSend : Kind::kOtReceive, plan.FedBits(OwnerOf(Other(Garbler(plan))))};
  const std::uint64_t tables = scheme_.Tables(plan.and_gates, plan.xor_gates);
  const std::uint64_t from_garbler = JobKeys::kBytes + sizeof(Block) * ots.items + scheme_.table_bytes() * tables;
  const std::uint64_t from_evaluator = DivideRoundingUp(ots.items, 8);
  Cost cost{.and_gates = plan.and_gates,
            .work = tables,
            .sent = garbles ? from_garbler : from_evaluator,
            .received = garbles ? from_evaluator : from_garbler,
            .flights = std::max<std::uint64_t>(2 * ots.blocks(), 1),
            .memory = GarblingMemory(plan, scheme_)};
  if (ots.items > 0) cost.demands.push_back(ots);
  PriceOutputs(plan, party, cost);
  return cost;
}

// Public bits enter as the garbler's, which cost nothing.
Values Yao::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  const bool garbles = context.party == Garbler(plan);
  std::vector supplied = {OwnerOf(context.party)};
  if (garbles) supplied.push_back(Owner::kPublic);
  LocalInputStream local_inputs(plan, kGarbledBatching, inputs, supplied, [&] { context.observer.CheckStop(); }, context.task);
  return OpenOutputs(plan, (garbles ? RunGarbler : RunEvaluator)(plan, scheme_, local_inputs, context), local_inputs, context);
}

}  // namespace duet
