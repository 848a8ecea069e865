#include "engine/runtime/plan.h"

#include <algorithm>
#include <utility>

#include "engine/ir/interpreter.h"
#include "engine/runtime/plan_verifier.h"

namespace duet {
namespace {

void PlaceRegisters(Plan& plan) {
  std::vector<PlannedOperator*> first(plan.registers.size());
  std::vector<PlannedOperator*> last(plan.registers.size());
  for (PlannedOperator& planned : plan.operators) {
    for (const auto& ids : {RegistersRead(*planned.op), RegistersWritten(*planned.op)}) {
      for (const RegisterId id : ids) {
        if (first[id] == nullptr) first[id] = &planned;
        last[id] = &planned;
      }
    }
  }
  for (RegisterId id = 0; id < first.size(); ++id) {
    if (first[id] == nullptr) continue;
    first[id]->makes.push_back(id);
    last[id]->releases.push_back(id);
  }
}

// The outputs have a limit of their own.
void CheckKeptRegisters(const Plan& plan) {
  const auto bits_of = [&](RegisterId id) {
    const auto& [bits, rows, owner, how] = plan.registers[id];
    return how == Representation::kWords || how == Representation::kPackedBits || how == Representation::kSecretBits ||
                   how == Representation::kRingWords
               ? bits * rows
               : 0;
  };
  std::uint64_t kept = 0;
  for (const PlannedOperator& planned : plan.operators) {
    for (const RegisterId id : planned.makes) CheckKeptBytes(DivideRoundingUp(kept += bits_of(id), 8));
    for (const RegisterId id : planned.releases) kept -= bits_of(id);
  }
}

void CheckAndGates(__uint128_t gates) {
  if (gates > kMaxJobAndGates)
    throw BadInput("the job would have more than the limit of {} AND gates", kMaxJobAndGates);
}

Totals TotalsOf(const Operator& op) {
  Totals totals;
  PassesOf(op, kMaxRows).ForEach([&](const Batch& pass) {
    const CompiledCircuit* circuit = pass.step->joint.circuit;
    if (circuit == nullptr) return;
    CheckAndGates(totals.and_gates + __uint128_t{circuit->and_gates} * pass.rows);
    totals.and_gates += circuit->and_gates * pass.rows;
    totals.xor_gates += circuit->xor_gates() * pass.rows;
    totals.depth += circuit->depth;
    totals.working_set = std::max(totals.working_set, circuit->slots);
    for (const Load& load : pass.step->joint.loads) {
      ForEachPiece(load, pass, [&](const Source& source, std::uint64_t /*row*/, const RowRun& run) {
        if (source.owner != Owner::kJoint)
          totals.fed_bits.at(static_cast<std::size_t>(source.owner)) += load.bits.size() * run.count;
      });
    }
  });
  return totals;
}

void AddTo(Totals& all, const Totals& more) {
  CheckAndGates(all.and_gates += more.and_gates);
  all.xor_gates += more.xor_gates;
  all.depth += more.depth;
  all.working_set = std::max(all.working_set, more.working_set);
  std::ranges::transform(all.fed_bits, more.fed_bits, all.fed_bits.begin(), std::plus());
}

void HashWiring(const Plan& plan, const WiredCircuit& part, Hasher& hasher) {
  std::vector<std::uint64_t> facts;
  for (const Sink& sink : part.sinks) facts.insert(facts.end(), {sink.to, sink.bits});
  for (const Load& load : part.loads) {
    for (const auto& [source, start, count, first, step] : load.leaf.pieces) {
      facts.insert(facts.end(),
                   {static_cast<std::uint64_t>(source.kind), source.index, static_cast<std::uint64_t>(source.owner),
                    count, first, static_cast<std::uint64_t>(step)});
      if (source.kind == Source::Kind::kConstant)
        hasher.Add(plan.computation->graph[source.index].number().get_str(16));
    }
  }
  hasher.Add(AsBytes(facts));
}

Digest HashOfPlan(const Plan& plan) {
  Hasher hasher("duet plan");
  for (const Column& literal : plan.computation->literals) hasher.Add(literal.bytes());
  if (plan.computation->keys_texts) hasher.Add("keyed texts");
  for (const OutputPort& port : plan.signature().outputs) hasher.Add(static_cast<std::uint64_t>(port.audience));
  for (const PlannedOperator& planned : plan.operators) {
    const Operator& op = *planned.op;
    const auto& [name, rows, work, owner] = op.description();
    hasher.Add(name)
        .Add(rows)
        .Add(work)
        .Add(static_cast<std::uint64_t>(owner))
        .Add(AsBytes(op.reads()))
        .Add(AsBytes(op.writes()));
    op.AddToHash(hasher);
    for (const CircuitUse& use : op.circuits()) hasher.Add(use.circuit->digest);
    ForEachStep(op, [&](const Step& step) {
      HashWiring(plan, step.clear, hasher);
      HashWiring(plan, step.joint, hasher);
    });
  }
  return hasher.Finish();
}

}  // namespace

Plan AssemblePlan(std::shared_ptr<const Computation> computation, std::vector<Register> registers,
                  const std::vector<std::shared_ptr<Operator>>& operators) {
  Plan plan;
  plan.computation = std::move(computation);
  plan.registers = std::move(registers);
  for (const std::shared_ptr<Operator>& op : operators) plan.operators.push_back({.op = op});
  PlaceRegisters(plan);
  CheckKeptRegisters(plan);
  for (PlannedOperator& planned : plan.operators) AddTo(plan, planned.totals = TotalsOf(*planned.op));
  plan.larger_giver = plan.FedBits(Owner::kParty0) >= plan.FedBits(Owner::kParty1) ? Party::k0 : Party::k1;
  plan.hash = HashOfPlan(plan);
  VerifyOperators(plan.registers, operators);
  return plan;
}

std::vector<std::uint64_t> FedBitsByStretch(const Plan& plan, const std::vector<Owner>& owners) {
  std::vector<std::uint64_t> bits(1);
  for (const PlannedOperator& planned : plan.operators) {
    if (planned.op->sends_messages()) bits.push_back(0);
    for (const Owner owner : owners) bits.back() += planned.totals.FedBits(owner);
  }
  return bits;
}

}  // namespace duet
