// A circuit made ready to run: gates sorted into levels, and wires mapped onto slots that are reused once their last
// reader has run (Henecka, Schneider 2013, §3.3). Running it needs memory for the slots alone.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/circuit/circuit.h"
#include "engine/circuit/slot_gate.h"

namespace duet {

// XORs, which may read one another, and then ANDs, which may not. The wide ANDs (wide_ands.h) come last.
struct Level {
  std::uint32_t xors;
  std::uint32_t ands;
};

// The constants and the inputs start in the slots that have their wires' numbers. Only the constants stay there.
struct CompiledCircuit {
  std::vector<SlotGate> gates;
  std::vector<Level> levels;
  std::vector<Slot> outputs;
  std::uint32_t slots = 0;  // The working set.
  std::uint32_t and_gates = 0;
  std::uint32_t widest = 0;  // The most ANDs in a level.
  std::uint32_t depth = 0;   // ANDs on the longest path.

  std::uint32_t xor_gates() const { return static_cast<std::uint32_t>(gates.size()) - and_gates; }
};

CompiledCircuit Compile(const Circuit& circuit);

// The one gate loop, which can pause between levels. `gates` gives a slot its meaning: Xor and And each take a run of
// gates.
class GateLoop {
 public:
  GateLoop() = default;
  explicit GateLoop(const CompiledCircuit& circuit) : levels_(circuit.levels), rest_(circuit.gates) {}

  bool done() const { return levels_.empty(); }
  void RunLevel(auto& gates) {
    const Level level = levels_.front();
    gates.Xor(rest_.first(level.xors));
    gates.And(rest_.subspan(level.xors, level.ands));
    levels_ = levels_.subspan(1);
    rest_ = rest_.subspan(level.xors + level.ands);
  }

 private:
  std::span<const Level> levels_;
  std::span<const SlotGate> rest_;
};

void RunGates(const CompiledCircuit& circuit, auto& gates) {
  for (GateLoop loop(circuit); !loop.done();) loop.RunLevel(gates);
}

}  // namespace duet
