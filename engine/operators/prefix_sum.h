// A scan that adds up additive shares. Each side replaces its own shares by their running sums, with no messages.
#pragma once

#include "engine/operators/map.h"
#include "engine/operators/plan_builder.h"

namespace duet {

class PrefixSumOperator final : public MapOperator {
 public:
  PrefixSumOperator(PlanBuilder& builder, NodeId scan);
};

}  // namespace duet
