// A scan that adds up additive shares. Each side replaces its own shares by their running sums, with no messages.
#pragma once

#include "engine/operators/plan_builder.h"

namespace duet {

class PrefixSumOperator final : public Operator {
 public:
  PrefixSumOperator(PlanBuilder& builder, NodeId scan);

  Sequence<Batch> Passes(std::uint64_t batch_rows) const override;
};

}  // namespace duet
