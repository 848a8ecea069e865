// The ways to garble a gate.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/backends/yao/gate_run.h"
#include "engine/circuit/circuit.h"

namespace duet {

struct Scheme {
  std::string_view name;
  // With it, every wire's two labels differ by the job's offset, and XOR gates have no table. Without it, a wire is
  // two blocks at the garbler: the label for 0, and its difference from the label for 1.
  bool free_xor;
  std::size_t table_blocks;
  bool has_colour_byte = false;

  // These are given only gates that have a table.
  void (*garble)(GateKind kind, const GateRun& run, const TableRun& tables, const Block& offset);
  void (*evaluate)(GateKind kind, const GateRun& run, const TableRun& tables);

  std::size_t table_bytes() const { return table_blocks * sizeof(Block) + (has_colour_byte ? 1 : 0); }
  std::uint64_t Tables(std::uint64_t and_gates, std::uint64_t xor_gates) const {
    return and_gates + (free_xor ? 0 : xor_gates);
  }
};

extern const Scheme kHalfGates;
extern const Scheme kGrr3;
extern const Scheme kPrfSs;

}  // namespace duet
