#include "engine/backends/yao/yao.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/backends/yao/input_labels.h"
#include "engine/backends/yao/sharded_garbling.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

Values RunGarbler(const Plan& plan, const Scheme& scheme, LocalInputStream& local_inputs, const Context& context) {
  const Secret offset(WithLowestBit(Random<Block>(), 1));
  const Owner evaluator = OwnerOf(Other(context.party));
  LabelStream evaluators = EvaluatorsLabelsAtGarbler(FedBitsByStretch(plan, {evaluator}), context, {scheme, *offset});
  const JobKeys keys(context, true);
  LabelStream own = GarblersOwnLabels(FedBitsByStretch(plan, {OwnerOf(context.party), Owner::kPublic}), local_inputs,
                                      keys.label_seed, {scheme, *offset});
  ShardedGarbling garbler(
      plan,
      {scheme, keys.hash_key, &*offset,
       [&](Owner owner, std::span<Block> wires) { (owner == evaluator ? evaluators : own).Next(wires); },
       [&](MutableBytes piece) { context.peer.Send(piece); },
       [&](std::uint64_t tables) { context.observer.Progress(tables); }},
      context);
  return RunOperators(plan, kGarbledBatching, garbler, local_inputs, context);
}

Values RunEvaluator(const Plan& plan, const Scheme& scheme, LocalInputStream& local_inputs, const Context& context) {
  LabelStream own = EvaluatorsOwnLabels(FedBitsByStretch(plan, {OwnerOf(context.party)}), local_inputs, context);
  const JobKeys keys(context, false);
  LabelStream garblers = GarblersLabelsAtEvaluator(
      FedBitsByStretch(plan, {OwnerOf(Other(context.party)), Owner::kPublic}), keys.label_seed);
  ShardedGarbling evaluator(
      plan,
      {scheme, keys.hash_key, nullptr,
       [&](Owner owner, std::span<Block> wires) { (local_inputs.Supplies(owner) ? own : garblers).Next(wires); },
       [&](MutableBytes piece) { context.peer.Receive(piece); },
       [&](std::uint64_t tables) { context.observer.Progress(tables); }},
      context);
  return RunOperators(plan, kGarbledBatching, evaluator, local_inputs, context);
}

}  // namespace

JobKeys::JobKeys(const Context& context, bool garbles) {
  auto seed = Random<std::array<std::uint8_t, kBytes>>();
  garbles ? context.peer.Send(seed) : context.peer.Receive(seed);
  const auto both = Hasher("duet yao").Add(context.task.digest).Add(seed).FinishAsBlocks();
  hash_key = both[0];
  label_seed = both[1];
}

Party GarblerOf(const Plan& plan) { return plan.larger_giver; }

std::span<const PlanTarget> Yao::targets() const {
  static constexpr std::array kTargets = {PlanTarget{PlanTarget::Kind::kBits}};
  return kTargets;
}

Cost Yao::Price(const Plan& plan, Party party) const {
  const bool garbles = party == Garbler(plan);
  const Demand ots{garbles ? Kind::kOtSend : Kind::kOtReceive, plan.FedBits(OwnerOf(Other(Garbler(plan))))};
  const std::uint64_t tables = scheme_.Tables(plan.and_gates, plan.xor_gates);
  const std::uint64_t from_garbler = JobKeys::kBytes + sizeof(Block) * ots.items + scheme_.table_bytes() * tables;
  std::uint64_t from_evaluator = 0;
  std::uint64_t later_transfers = 0;  // A block of OTs is cut where an operator sends messages.
  for (const std::uint64_t bits : FedBitsByStretch(plan, {OwnerOf(Other(Garbler(plan)))})) {
    later_transfers += bits > 0 && from_evaluator > 0 ? 1 : 0;
    from_evaluator += DivideRoundingUp(bits, 8);
  }
  Cost cost{.and_gates = plan.and_gates,
            .work = tables,
            .sent = garbles ? from_garbler : from_evaluator,
            .received = garbles ? from_evaluator : from_garbler,
            .flights = std::max<std::uint64_t>(2 * (ots.blocks() + later_transfers), 1),
            .memory = GarblingMemory(plan, scheme_)};
  cost.Use(ots.kind, ots.items);
  ShardedGarbling::PriceShards(plan, scheme_, cost);
  PriceMessages(plan, party, cost);
  return cost;
}

// Public bits enter as the garbler's, which cost nothing.
Values Yao::Run(const Plan& plan, const Values& inputs, const Context& context) const {
  const bool garbles = context.party == Garbler(plan);
  std::vector supplied = {OwnerOf(context.party)};
  if (garbles) supplied.push_back(Owner::kPublic);
  LocalInputStream local_inputs(
      plan, kGarbledBatching, inputs, supplied, [&] { context.observer.CheckStop(); }, context.task);
  return (garbles ? RunGarbler : RunEvaluator)(plan, scheme_, local_inputs, context);
}

}  // namespace duet
