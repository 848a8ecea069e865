// Runs a circuit on each cell of a table, by anti-diagonals, in place on the table's edges.
#pragma once

#include "engine/operators/plan_builder.h"

namespace duet {

class WavefrontOperator final : public Operator {
 public:
  WavefrontOperator(PlanBuilder& builder, NodeId id);

  Sequence<Batch> Passes(std::uint64_t batch_rows) const override;

 private:
  std::uint64_t columns_;
};

}  // namespace duet
