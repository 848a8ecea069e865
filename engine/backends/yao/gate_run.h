// What a garbling scheme works on: a run of gates of one kind, over many rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/circuit/slot_gate.h"
#include "engine/crypto/block.h"

namespace duet {

inline constexpr unsigned kMaxRowBits = 7;

// Slot s of row r is wire (s << row_bits) + r, and row_bits is at most kMaxRowBits. A wire is one of `labels`, unless
// the scheme says otherwise. A label's lowest bit is its colour.
struct GateRun {
  Block* labels;
  unsigned row_bits;
  const SlotGate* gates;
  std::size_t count;
};

// Gate g of row r has the job's table number first + (g << row_bits) + r. The tables lie in that order too.
struct TableRun {
  Block key;
  std::uint64_t first;
  Block* tables;
  std::uint8_t* colours = nullptr;  // One more byte of each table, if the scheme has one.
};

// Sets each gate's output in each row to `gate(n, left, right)`, where n counts them.
template <typename Wire = Block>
void ForEachGate(const GateRun& run, auto gate) {
  Wire* const wires = reinterpret_cast<Wire*>(run.labels);
  const std::size_t rows = std::size_t{1} << run.row_bits;
  for (std::size_t g = 0; g < run.count; ++g) {
    const auto [left, right, out] = run.gates[g];
    for (std::size_t r = 0; r < rows; ++r)
      wires[out * rows + r] = gate(g * rows + r, wires[left * rows + r], wires[right * rows + r]);
  }
}

}  // namespace duet
