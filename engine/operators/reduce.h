// Runs one circuit on each row, as map does, and reduces some of its outputs by a tree over neighbouring rows. The tree
// runs as its rows come: each level waits for two full batches, so it needs no more room than that.
#pragma once

#include <vector>

#include "engine/operators/plan_builder.h"

namespace duet {

// A reduction's node, and the kTreeLevel registers to which the circuit writes its operands.
struct Reduction {
  NodeId node;
  std::vector<RegisterId> operands;
};

class ReduceOperator final : public Operator {
 public:
  ReduceOperator(PlanBuilder& builder, std::uint64_t rows, CircuitUse use, std::vector<Reduction> reductions);

  Sequence<Batch> Passes(std::uint64_t batch_rows) const override;
  bool holds_batches() const override { return tree_bits_ > kMostBitsInSmallTree; }

 private:
  // A tree of a few flags takes little room beside a circuit's wires, and smaller batches would take more rounds.
  static constexpr std::uint64_t kMostBitsInSmallTree = 96;

  // Adds the circuit for two rows of a level, and the one for a row that is left over. The reductions' operands become
  // the next level's.
  void AddLevel(PlanBuilder& builder, std::vector<Reduction>& reductions, std::uint32_t level, std::uint64_t rows_out);

  std::uint64_t tree_bits_ = 0;  // Of one row of each level.
};

}  // namespace duet
