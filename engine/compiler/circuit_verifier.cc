#include "engine/compiler/circuit_verifier.h"

#include <algorithm>

#include "engine/arithmetic/tape_verifier.h"

namespace duet {
namespace {

void RequireOfCircuit(bool holds, std::string_view otherwise) {
  if (!holds) throw InternalError("a compiled circuit {}", otherwise);
}

void VerifyGates(const CompiledCircuit& circuit) {
  std::uint64_t gates = 0;
  std::uint64_t ands = 0;
  for (const Level& level : circuit.levels) {
    gates += std::uint64_t{level.xors} + level.ands;
    ands += level.ands;
    RequireOfCircuit(level.ands <= circuit.widest, "has a level that is wider than it says");
  }
  RequireOfCircuit(gates == circuit.gates.size() && ands == circuit.and_gates, "has other gates than its levels");
  Slot highest = 0;
  for (const auto [left, right, out] : circuit.gates) highest = std::max({highest, left, right, out});
  for (const Slot output : circuit.outputs) highest = std::max(highest, output);
  RequireOfCircuit(highest < circuit.slots, "uses a slot that it lacks");
}

}  // namespace

void Verify(const SplitCircuit& split) {
  for (std::size_t index = 0; index < kCircuitParts; ++index) {
    const CircuitPart& part = split.parts.at(index);
    VerifyGates(part.circuit);
    std::uint64_t inputs = kFirstInputWire;
    for (const Wiring& wiring : part.inputs) {
      inputs += wiring.bits.size();
      if (!wiring.from_part) continue;
      const auto is_output = [&](std::uint32_t bit) {
        return bit < split.parts.at(wiring.index).circuit.outputs.size();
      };
      RequireOfCircuit(wiring.index < index && std::ranges::all_of(wiring.bits, is_output),
                       "reads an output that no earlier part has");
    }
    RequireOfCircuit(inputs <= part.circuit.slots, "has more inputs than slots");
    const std::vector<Instruction>& instructions = part.tape.instructions;
    Verify(part.tape, part.circuit.slots);
    RequireOfCircuit(instructions.empty() || instructions.back().phase < 2 * part.circuit.levels.size(),
                     "has instructions after its last level");
  }
}

}  // namespace duet
