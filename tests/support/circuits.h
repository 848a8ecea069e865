// Circuits and values for tests, and an evaluator that shares no code with the engine's.
#pragma once

#include <algorithm>
#include <memory>
#include <random>
#include <vector>

#include "engine/circuit/arithmetic.h"
#include "engine/crypto/random.h"
#include "engine/frontend/program.h"
#include "engine/ir/interpreter.h"
#include "engine/operators/map.h"
#include "engine/operators/open.h"
#include "engine/planner/planner.h"
#include "engine/runtime/executor.h"
#include "engine/runtime/footprint.h"
#include "engine/runtime/sliced_machine.h"

namespace duet {

using Dice = std::mt19937_64;

inline std::uint32_t Roll(Dice& dice, std::uint64_t bound) { return static_cast<std::uint32_t>(dice() % bound); }

inline std::vector<Block> SeededBlocks(std::size_t count, std::uint64_t seed) {
  std::vector<Block> blocks(count);
  Prg({seed, 0}).Fill(blocks);
  return blocks;
}

// Has constants, unread wires, gates that read one wire twice, values of width zero, and outputs that are inputs.
inline Circuit RandomCircuit(Dice& dice, std::size_t most_gates) {
  Circuit circuit;
  for (std::uint32_t i = 1 + Roll(dice, 4); i > 0; --i) circuit.widths.inputs.push_back(Roll(dice, 20));
  for (std::uint32_t i = 1 + Roll(dice, 3); i > 0; --i) circuit.widths.outputs.push_back(Roll(dice, 20));
  Wire wires = circuit.first_gate_wire();
  const auto any_wire = [&] {
    return Roll(dice, 2) == 0 ? Roll(dice, wires) : wires - 1 - Roll(dice, std::min(wires, 12U));
  };
  for (std::uint32_t i = Roll(dice, most_gates + 1); i > 0; --i, ++wires) {
    circuit.gates.push_back({Roll(dice, 3) == 0 ? GateKind::kAnd : GateKind::kXor, any_wire(), any_wire()});
  }
  for (std::uint32_t i = TotalBits(circuit.widths.outputs); i > 0; --i) circuit.outputs.push_back(any_wire());
  return circuit;
}

inline Column RandomColumn(Dice& dice, std::uint32_t width, bool is_array, std::size_t rows) {
  Column column(width, is_array, is_array ? rows : 1);
  for (std::size_t row = 0; row < column.rows(); ++row) {
    for (std::size_t bit = 0; bit < width; ++bit) column.SetBit(row, bit, Roll(dice, 2));
  }
  return column;
}

inline Column ColumnOf(std::uint32_t width, bool is_array, const std::vector<std::uint64_t>& values) {
  Column column(width, is_array);
  column.AppendPacked(AsBytes(values), sizeof(std::uint64_t), false);
  return column;
}

inline Values EvaluateWireByWire(const Circuit& circuit, const Values& inputs) {
  const auto length = ShapeOf(BristolSignature(circuit.widths, {}, {}), inputs).lengths[0];
  Values outputs;
  for (const std::uint32_t width : circuit.widths.outputs)
    outputs.emplace_back(Column(width, length.has_value(), length.value_or(1)));
  for (std::size_t row = 0; row < length.value_or(1); ++row) {
    std::vector<std::uint8_t> wires = {0, 1};
    for (const auto& input : inputs) {
      for (std::size_t bit = 0; bit < input->width(); ++bit)
        wires.push_back(input->Bit(input->is_array() ? row : 0, bit));
    }
    for (const auto& [kind, left, right] : circuit.gates) {
      wires.push_back(kind == GateKind::kAnd ? wires[left] & wires[right] : wires[left] ^ wires[right]);
    }
    auto source = circuit.outputs.begin();
    for (auto& output : outputs) {
      for (std::size_t bit = 0; bit < output->width(); ++bit) output->SetBit(row, bit, wires[*source++]);
    }
  }
  return outputs;
}

// out0 = in0 > in1, and out1 = in0 * in1 if `with_product`.
inline Circuit Comparison(std::uint32_t bits, bool with_product = false) {
  Builder builder({bits, bits});
  builder.Output({GreaterThan(builder, builder.Input(0), builder.Input(1))});
  if (with_product) builder.Output(Multiply(builder, builder.Input(0), builder.Input(1)));
  return std::move(builder).Finish();
}

inline SharedProgram ProgramOf(const Circuit& circuit) { return std::make_shared<const Program>(circuit); }

inline Computation GraphOf(const Circuit& circuit, const Shape& shape, const std::vector<Party>& owners = {},
                           const std::vector<Audience>& audiences = {}) {
  return Program(circuit).Unroll(BristolSignature(circuit.widths, owners, audiences), shape, {});
}

inline Plan PlanOf(const Computation& computation, Family family = Family::kSize) {
  CircuitCache circuits;
  return Planner(computation, circuits).PlanFor({PlanTarget::Kind::kBits, family});
}

// Runs a plan's gates on both parties' inputs with no cryptography, and returns every output, whoever is to learn it.
inline Values RunInClear(const Plan& plan, const Values& inputs) {
  LocalInputStream local_inputs(
      plan, kSlicedBatching, inputs, {Owner::kPublic, Owner::kParty0, Owner::kParty1}, [] {}, Random<TaskId>());
  SlicedMachine machine(plan, local_inputs, true);
  Values outputs = plan.computation->BlankOutputs();
  RunCircuits(plan, kSlicedBatching, machine, KeepShares(plan, machine, outputs), [](std::size_t /*open*/) {});
  return outputs;
}

inline Plan PlanOf(const Circuit& circuit, const Values& inputs, const std::vector<Party>& owners = {},
                   const std::vector<Audience>& audiences = {}) {
  return PlanOf(GraphOf(circuit, ShapeOf(BristolSignature(circuit.widths, {}, {}), inputs), owners, audiences));
}

// Every gate is joint and runs for every row, as it is written. A protocol then meets gates that the optimiser removes.
inline Plan VerbatimPlanOf(const Circuit& circuit, const Values& inputs, const std::vector<Party>& owners = {},
                           const std::vector<Audience>& audiences = {}) {
  const Shape shape = ShapeOf(BristolSignature(circuit.widths, {}, {}), inputs);
  const auto computation = std::make_shared<const Computation>(GraphOf(circuit, shape, owners, audiences));
  const std::uint64_t rows = shape.lengths[0].value_or(1);
  const auto split = std::make_shared<SplitCircuit>();
  CircuitPart& part = split->parts[kJointRows] = {Compile(circuit), std::vector<Wiring>(inputs.size())};
  CircuitUse use{.circuit = split};
  use.rows.joint.circuit = &part.circuit;
  for (std::uint32_t i = 0; i < inputs.size(); ++i) {
    const Source source{Source::Kind::kInput, i, OwnerOf(computation->signature.inputs[i].owner)};
    std::vector<std::uint32_t>& bits = part.inputs[i].bits;
    while (bits.size() < circuit.widths.inputs[i]) bits.push_back(bits.size());
    if (!bits.empty()) use.rows.joint.loads.push_back({{{{source, 0, rows, 0, shape.is_array[i] ? 1 : 0}}}, bits});
  }
  std::vector<Register> registers;
  for (const std::uint32_t width : circuit.widths.outputs) {
    use.rows.joint.sinks.push_back({static_cast<RegisterId>(registers.size()), width});
    registers.push_back({width, rows, Owner::kJoint, Representation::kShares});
  }
  return AssemblePlan(
      computation, std::move(registers),
      {std::make_shared<MapOperator>(rows, std::move(use)), std::make_shared<OpenOperator>(computation)});
}

}  // namespace duet
