// combine_by_key on a party's own rows, in the clear, with one grouping for all the columns.
#pragma once

#include <span>
#include <vector>

#include "engine/ir/combiner.h"
#include "engine/operators/plan_builder.h"

namespace duet {

class KeyTotalsOperator final : public Operator {
 public:
  // The nodes of its results are among `neighbours`.
  KeyTotalsOperator(PlanBuilder& builder, NodeId id, std::span<const NodeId> neighbours);

  std::uint64_t scratch_bytes() const override { return scratch_bytes_; }
  void RunAhead(ClearRegisters& clear) const override;

 private:
  std::vector<Combiner> combiners_;  // For each register that it writes. It reads the keys, and a column for each.
  std::uint64_t scratch_bytes_ = 0;
};

}  // namespace duet
