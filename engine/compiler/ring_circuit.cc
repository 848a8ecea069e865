#include "engine/compiler/ring_circuit.h"

#include <map>
#include <vector>

#include "engine/arithmetic/schedule.h"
#include "engine/circuit/slot_allocator.h"
#include "engine/circuit/wide_ands.h"
#include "engine/crypto/ring_word.h"

namespace duet {
namespace {

// Bits that are one wire, as a sign's copies are, take one OT between them, and constants take none. The two sides take
// turns to send, so that both directions of the link and both pools are used.
void MergeWires(Tape& tape) {
  Party sender = Party::k0;
  for (Instruction& instruction : tape.instructions) {
    if (instruction.code != Opcode::kFromBits) continue;
    std::map<Wire, __uint128_t> weights;
    for (const WireTerm& term : std::exchange(instruction.wires, {})) weights[term.wire] += term.weight;
    instruction.constant = BlockOfWord(weights[kOneWire]);
    for (const auto& [wire, weight] : weights) {
      if (wire >= kFirstInputWire)
        instruction.wires.push_back(WeightedWire(wire, weight, std::exchange(sender, Other(sender))));
    }
  }
}

// Gives slots to a circuit's wires and to its tape's vectors, in the order in which they are written and read.
class SlotPlacer {
 public:
  SlotPlacer(const Circuit& circuit, Wire first_unpacked, std::span<Instruction> all)
      : circuit_(circuit),
        first_gate_(circuit.first_gate_wire()),
        all_(all),
        rest_(all),
        wires_(first_gate_ + circuit.gates.size()),
        vectors_(all.size()) {
    wires_.CountReads(circuit);
    for (const Instruction& instruction : all) {
      for (const Term& term : instruction.terms) vectors_.CountRead(term.spot);
      if (instruction.code == Opcode::kUnpack) continue;
      for (const WireTerm& term : instruction.wires) wires_.CountRead(term.wire);
    }
    wires_.PlaceInputs(first_unpacked);
  }

  void AddLevel(const std::vector<Wire>& xors, const std::vector<Wire>& ands) {
    const auto size = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
    const std::uint32_t phase = 2 * size(compiled_.levels);
    for (Instruction& instruction : TakePhase(rest_, phase)) {
      Read(instruction);
      Write(instruction);
    }
    for (const Wire wire : xors) compiled_.gates.push_back(wires_.Run(circuit_.gates[wire - first_gate_], wire));
    // An exchanged instruction reads its operands again after the exchange, so its result takes none of their slots.
    const std::span<Instruction> exchanged = TakePhase(rest_, phase + 1);
    for (Instruction& instruction : exchanged) Write(instruction);
    for (Instruction& instruction : exchanged) Read(instruction);
    for (const auto& [gate, out] : gatherer_.Gather(ands)) compiled_.gates.push_back(wires_.Run(gate, out));
    compiled_.levels.push_back({size(xors), size(ands)});
    compiled_.and_gates += size(ands);
    compiled_.widest = std::max(compiled_.widest, size(ands));
    compiled_.depth += ands.empty() && exchanged.empty() ? 0 : 1;
  }

  CompiledCircuit Finish() && {
    for (const Wire wire : circuit_.outputs) compiled_.outputs.push_back(wires_[wire]);
    compiled_.slots = wires_.slots();
    return std::move(compiled_);
  }

 private:
  void Read(Instruction& instruction) {
    for (const Term& term : instruction.terms) vectors_.Read(term.spot);
    for (WireTerm& term : instruction.wires)
      term.wire = instruction.code == Opcode::kUnpack ? wires_.Write(term.wire) : wires_.Read(term.wire);
  }

  void Write(Instruction& instruction) {
    if (instruction.info().has_result) instruction.slot = vectors_.Write(static_cast<Spot>(&instruction - all_.data()));
  }

  const Circuit& circuit_;
  const Wire first_gate_;
  const std::span<Instruction> all_;
  std::span<Instruction> rest_;  // The instructions of the levels that are still to be added.
  WideAndGatherer gatherer_{circuit_};
  SlotAllocator wires_;
  SlotAllocator vectors_;
  CompiledCircuit compiled_;
};

}  // namespace

CompiledCircuit CompileWithTape(const Circuit& circuit, Wire first_unpacked, Tape& tape) {
  MergeWires(tape);
  const std::vector<std::vector<Wire>> gates = Schedule(tape, circuit);
  SlotPlacer placer(circuit, first_unpacked, tape.instructions);
  for (std::size_t phase = 0; phase < gates.size(); phase += 2) placer.AddLevel(gates[phase], gates[phase + 1]);
  return std::move(placer).Finish();
}

RingRoom RoomOf(std::span<const Instruction> instructions) {
  RingRoom room;
  std::uint32_t held = 0;  // By the exchange that is being counted.
  for (std::uint32_t phase = 0; const Instruction& each : instructions) {
    if (std::exchange(phase, each.phase) != each.phase) held = 0;
    if (each.is_exchanged()) held += each.code == Opcode::kMultiply ? 4 : 2 * each.wires.size();
    room.words = std::max(room.words, held);
    room.slots = std::max(room.slots, each.slot + 1);
    room.is_wide = room.is_wide || each.domain.width > 64;
  }
  room.words = (room.words + room.slots) * (room.is_wide ? 2 : 1);
  return room;
}

}  // namespace duet
