// A wide AND is the AND gates of one level that share an operand, as those of a select or a swap share its condition.
// A compiled circuit has each as a run of gates with that operand on the left, at the end of the level.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/circuit/circuit.h"
#include "engine/circuit/slot_gate.h"

namespace duet {

// Fewer gates than these gain too little from OTs of their own, which take more room in a pool than triples do.
inline constexpr std::uint32_t kLeastWideAnd = 8;

// Orders the levels of one circuit.
class WideAndGatherer {
 public:
  explicit WideAndGatherer(const Circuit& circuit) : circuit_(circuit) {}

  struct Placed {
    Gate gate;
    Wire out;
  };
  // Takes the wires of a level's ANDs, and returns the gates in running order. The widest groups are formed first.
  std::vector<Placed> Gather(std::span<const Wire> ands);

 private:
  const Gate& GateOf(Wire wire) const { return circuit_.gates[wire - first_gate_]; }

  const Circuit& circuit_;
  const Wire first_gate_ = circuit_.first_gate_wire();
  std::vector<std::uint32_t> readers_;  // By wire, the level's gates that read it and are in no group yet.
};

// The widths of the wide ANDs that end a compiled level's ANDs, in running order.
std::vector<std::uint32_t> WideAndWidths(std::span<const SlotGate> ands);

}  // namespace duet
