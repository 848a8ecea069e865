#include "engine/runtime/plan.h"

#include <algorithm>
#include <utility>

#include "engine/base/text.h"

namespace duet {
namespace {

void ForEachPart(const Stage& stage, const auto& visit) {
  ForEachStep(stage, [&](const Step& step) {
    visit(step.clear);
    visit(step.joint);
  });
}

class Wirer {
 public:
  Wirer(Plan& plan, Family family, CircuitCache& cache) : plan_(plan), family_(family), cache_(cache) {}

  // What the step does only once becomes a stage of its own, ahead of the step's.
  Step Wire(const StepOutline& outline) {
    const SplitCircuit& kernel = *plan_.circuits.emplace_back(cache_.Get(outline.fragment, family_));
    Step once;
    Step rows;
    const std::array parts = {&once.clear, &once.joint, &rows.clear, &rows.joint};
    std::array<RegisterId, 2> singles{};
    for (const std::size_t index : {kClearOnce, kJointOnce}) {
      const auto bits = static_cast<std::uint32_t>(kernel.parts.at(index).circuit.outputs.size());
      singles.at(index) = static_cast<RegisterId>(plan_.registers.size());
      if (bits == 0) continue;
      plan_.registers.push_back({bits, 1, index == kJointOnce});
      parts.at(index)->sinks.push_back({false, singles.at(index), bits});
    }
    for (std::size_t i = 0; i < outline.sinks.size(); ++i) {
      (outline.fragment.outputs[i].joint ? rows.joint : rows.clear).sinks.push_back(outline.sinks[i]);
    }
    for (std::size_t index = 0; index < kCircuitParts; ++index) {
      const CircuitPart& from = kernel.parts.at(index);
      if (from.circuit.outputs.empty())
        continue;  // Its ring gates may still read inputs, for results that are all zero.
      parts.at(index)->circuit = &from.circuit;
      if (!from.ring.gates.empty()) parts.at(index)->ring = &from.ring;
      for (const Wiring& wiring : from.inputs)
        parts.at(index)->loads.push_back({LeafOf(wiring, index, outline, singles), wiring.bits});
    }
    if (once.clear.circuit != nullptr || once.joint.circuit != nullptr)
      plan_.stages.push_back({.rows = 1, .step = std::move(once)});
    return rows;
  }

 private:
  static Leaf LeafOf(const Wiring& wiring, std::size_t part, const StepOutline& outline,
                     const std::array<RegisterId, 2>& singles) {
    if (!wiring.from_part) return outline.leaves.at(wiring.index);
    if (wiring.index + 1 == part)
      return {{{{Source::Kind::kClearPart, 0, wiring.owner}, 0, kMaxRows, 0, 1}}, kBatchAxis};
    return {{{{Source::Kind::kRegister, singles.at(wiring.index), wiring.owner}, 0, kMaxRows, 0, 0}}, kBatchAxis};
  }

  Plan& plan_;
  Family family_;
  CircuitCache& cache_;
};

void PlaceRegisters(Plan& plan) {
  std::vector<Stage*> first(plan.registers.size());
  std::vector<Stage*> last(plan.registers.size());
  for (Stage& stage : plan.stages) {
    const auto touch = [&](RegisterId id) {
      if (first[id] == nullptr) first[id] = &stage;
      last[id] = &stage;
    };
    if (stage.routing) {
      touch(stage.routing->swaps);
      touch(stage.routing->keys.value_or(stage.routing->swaps));
    }
    ForEachPart(stage, [&](const WiredCircuit& part) {
      for (const Sink& sink : part.sinks) {
        if (!sink.is_output) touch(sink.index);
      }
      for (const Load& load : part.loads) {
        for (const Piece& piece : load.leaf.pieces) {
          if (piece.source.kind == Source::Kind::kRegister) touch(piece.source.index);
        }
      }
    });
  }
  for (RegisterId id = 0; id < first.size(); ++id) {
    if (first[id] == nullptr) continue;
    first[id]->makes.push_back(id);
    last[id]->releases.push_back(id);
  }
}

void CheckKeptBits(const Plan& plan) {
  std::uint64_t kept = 0;
  const auto size = [&](RegisterId id) {
    return plan.registers[id].is_level ? 0 : plan.registers[id].bits * plan.registers[id].rows;
  };
  for (const Stage& stage : plan.stages) {
    for (const RegisterId id : stage.makes) {
      kept += size(id);
      if (kept > kMaxKeptBits) {
        throw BadInput("the job would keep more than the limit of {} of values between its stages; split it",
                       FormatSize(kMaxKeptBits / 8));
      }
    }
    for (const RegisterId id : stage.releases) kept -= size(id);
  }
}

void CountWork(Plan& plan) {
  __uint128_t and_gates = 0;
  for (const Stage& stage : plan.stages) {
    ForEachPass(stage, [&](const Step& step, std::uint64_t rows, std::uint64_t times) {
      const CompiledCircuit* circuit = step.joint.circuit;
      if (circuit == nullptr) return;
      and_gates += __uint128_t{circuit->and_gates} * rows * times;
      plan.xor_gates += circuit->xor_gates() * rows * times;
      plan.depth += circuit->depth * times;
      plan.working_set = std::max(plan.working_set, circuit->slots);
    });
    for (const Load& load : stage.step.joint.loads) {
      for (const Piece& piece : load.leaf.pieces) {
        if (piece.source.owner == Owner::kJoint) continue;
        plan.fed_bits.at(static_cast<std::size_t>(piece.source.owner)) +=
            load.bits.size() * std::min(piece.count, stage.rows);
      }
    }
  }
  if (and_gates > kMaxJobAndGates)
    throw BadInput("the job would have more than the limit of {} AND gates", kMaxJobAndGates);
  plan.and_gates = static_cast<std::uint64_t>(and_gates);
}

Digest HashOfPlan(const Plan& plan) {
  Hasher hasher("duet plan");
  for (const SharedCircuit& kernel : plan.circuits) hasher.Add(kernel->digest);
  for (const Column& literal : plan.computation->literals) hasher.Add(literal.bytes());
  std::vector<std::uint64_t> facts;
  if (plan.computation->keys_texts) hasher.Add("keyed texts");
  for (const OutputPort& port : plan.signature().outputs) facts.push_back(static_cast<std::uint64_t>(port.audience));
  for (const Stage& stage : plan.stages) {
    facts.insert(facts.end(), {stage.rows, stage.columns, stage.tree.size()});
    for (const auto& [first, stride, pairs, distance, before] : stage.layers)
      facts.insert(facts.end(), {first, stride.length, stride.period, stride.phase, pairs, distance, before});
    ForEachPart(stage, [&](const WiredCircuit& part) {
      for (const Sink& sink : part.sinks) facts.insert(facts.end(), {sink.is_output ? 1U : 0U, sink.index, sink.bits});
      for (const Load& load : part.loads) {
        for (const auto& [source, start, count, first, step] : load.leaf.pieces) {
          facts.insert(facts.end(),
                       {static_cast<std::uint64_t>(source.kind), source.index, static_cast<std::uint64_t>(source.owner),
                        count, first, static_cast<std::uint64_t>(step)});
          if (source.kind == Source::Kind::kConstant)
            hasher.Add(plan.computation->graph[source.index].number.get_str(16));
        }
      }
    });
  }
  return hasher.Add(AsBytes(facts)).Finish();
}

}  // namespace

Plan MakePlan(const Outline& outline, Family family, CircuitCache& cache) {
  Plan plan{.computation = outline.computation, .registers = outline.registers};
  Wirer wirer(plan, family, cache);
  for (const StageOutline& from : outline.stages) {
    Stage stage{.rows = from.rows, .columns = from.columns, .layers = from.layers, .routing = from.routing};
    if (!from.routing) stage.step = wirer.Wire(from.step);
    for (const auto& [pair, alone] : from.tree) stage.tree.push_back({wirer.Wire(pair), wirer.Wire(alone)});
    plan.stages.push_back(std::move(stage));
  }
  PlaceRegisters(plan);
  CheckKeptBits(plan);
  CountWork(plan);
  plan.hash = HashOfPlan(plan);
  return plan;
}

void ForEachPass(const Stage& stage, const PassVisitor& visit) {
  if (stage.columns == 0 && stage.layers.empty()) visit(stage.step, stage.rows, 1);
  for (const Layer& layer : stage.layers) visit(stage.step, layer.pairs, 1);
  const auto [shorter, longer] = std::minmax(stage.rows, stage.columns);
  for (std::uint64_t diagonal = 1; diagonal <= shorter; ++diagonal)
    visit(stage.step, diagonal, diagonal < shorter ? 2 : longer - shorter + 1);
  std::uint64_t rows = stage.rows;
  for (const auto& [pair, alone] : stage.tree) {
    visit(pair, rows / 2, 1);
    if (rows % 2 == 1) visit(alone, 1, 1);
    rows = DivideRoundingUp(rows, 2);
  }
}

}  // namespace duet
