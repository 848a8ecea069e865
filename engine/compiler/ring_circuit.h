// A circuit whose Boolean gates run beside a tape in rings, level by level, so that whatever is independent shares a
// round: first a level's local instructions, then its XORs, and then its ANDs and exchanged instructions together.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "engine/arithmetic/tape.h"
#include "engine/circuit/compiler.h"

namespace duet {

// Schedules the tape together with the gates, and gives slots to its vectors and to the wires. The circuit's inputs
// from `first_unpacked` on are those that kUnpack writes.
CompiledCircuit CompileWithTape(const Circuit& circuit, Wire first_unpacked, Tape& tape);

// What a compiled circuit's tape holds for each row.
struct RingRoom {
  std::uint32_t slots = 0;
  std::uint32_t words = 0;  // Of 64 bits, with all that the widest exchange holds.
  bool is_wide = false;     // A ring has more than 64 bits, so every slot has 128.
};
RingRoom RoomOf(std::span<const Instruction> instructions);

// The work of one level, in the order in which it runs.
struct MixedLevel {
  std::span<const Instruction> local;
  std::span<const SlotGate> xors;
  std::span<const SlotGate> ands;
  std::span<const Instruction> exchanged;
};

// Removes the instructions of that phase from the front of `rest`, and returns them.
template <typename Each>
std::span<Each> TakePhase(std::span<Each>& rest, std::uint32_t phase) {
  const std::size_t count = std::ranges::upper_bound(rest, phase, {}, &Instruction::phase) - rest.begin();
  return std::exchange(rest, rest.subspan(count)).first(count);
}

void ForEachLevel(const CompiledCircuit& circuit, std::span<const Instruction> instructions, const auto& visit) {
  std::span<const SlotGate> gates = circuit.gates;
  const auto take = [&](std::size_t count) { return std::exchange(gates, gates.subspan(count)).first(count); };
  for (std::uint32_t phase = 0; const Level& level : circuit.levels) {
    visit(MixedLevel{.local = TakePhase(instructions, phase),
                     .xors = take(level.xors),
                     .ands = take(level.ands),
                     .exchanged = TakePhase(instructions, phase + 1)});
    phase += 2;
  }
}

}  // namespace duet
