#include "engine/circuit/compiler.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "engine/circuit/slot_allocator.h"
#include "engine/circuit/wide_ands.h"

namespace duet {
namespace {

// A gate runs as early as it can, but never before the window that precedes its own has finished. Without windows, the
// first level of a long circuit could hold most of it, and the working set would follow the gate count.
constexpr std::size_t kWindowGates = 1 << 16;

// For each wire, the level at whose start it is ready to be read by an XOR.
std::vector<std::uint32_t> WireLevels(const Circuit& circuit, std::size_t window) {
  std::vector<std::uint32_t> levels(circuit.first_gate_wire(), 0);
  levels.reserve(levels.size() + circuit.gates.size());
  std::uint32_t floor = 0;
  std::uint32_t highest = 0;
  for (std::size_t i = 0; i < circuit.gates.size(); ++i) {
    if (i % window == 0) floor = highest;
    const Gate& gate = circuit.gates[i];
    levels.push_back(std::max({floor, levels[gate.left], levels[gate.right]}) + (gate.kind == GateKind::kAnd ? 1 : 0));
    highest = std::max(highest, levels.back());
  }
  return levels;
}

// Returns the gates' wires in running order, and fills in the levels.
std::vector<Wire> SortIntoLevels(const Circuit& circuit, CompiledCircuit& compiled) {
  const std::vector<std::uint32_t> levels = WireLevels(circuit, kWindowGates);
  const Wire first = circuit.first_gate_wire();
  const auto run_of = [&](std::size_t i) {
    return 2 * levels[first + i] - (circuit.gates[i].kind == GateKind::kAnd ? 1 : 0);
  };
  std::vector<std::uint32_t> runs(2 * (std::size_t{std::ranges::max(levels)} + 1), 0);
  for (std::size_t i = 0; i < circuit.gates.size(); ++i) ++runs[run_of(i)];
  for (std::size_t run = 0; run < runs.size(); run += 2) {
    compiled.levels.push_back({runs[run], runs[run + 1]});
    compiled.and_gates += runs[run + 1];
    compiled.widest = std::max(compiled.widest, runs[run + 1]);
  }
  std::exclusive_scan(runs.begin(), runs.end(), runs.begin(), std::uint32_t{0});
  std::vector<Wire> order(circuit.gates.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) order[runs[run_of(i)]++] = first + i;
  return order;
}

void AllocateSlots(const Circuit& circuit, std::span<const Wire> order, CompiledCircuit& compiled) {
  const Wire first = circuit.first_gate_wire();
  SlotAllocator slots(first + circuit.gates.size());
  slots.CountReads(circuit);
  slots.PlaceInputs(first);
  compiled.gates.reserve(order.size());
  WideAndGatherer gatherer(circuit);
  for (const auto [xors, ands] : compiled.levels) {
    for (const Wire wire : order.first(xors)) compiled.gates.push_back(slots.Run(circuit.gates[wire - first], wire));
    for (const auto& [gate, out] : gatherer.Gather(order.subspan(xors, ands)))
      compiled.gates.push_back(slots.Run(gate, out));
    order = order.subspan(xors + ands);
  }
  for (const Wire wire : circuit.outputs) compiled.outputs.push_back(slots[wire]);
  compiled.slots = slots.slots();
}

}  // namespace

CompiledCircuit Compile(const Circuit& circuit) {
  CompiledCircuit compiled;
  compiled.depth = std::ranges::max(WireLevels(circuit, std::numeric_limits<std::size_t>::max()));
  AllocateSlots(circuit, SortIntoLevels(circuit, compiled), compiled);
  return compiled;
}

}  // namespace duet
