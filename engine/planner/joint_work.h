// The operators for a graph's joint nodes. Row-by-row work fuses with its users and with the reductions that it feeds,
// so that a value is kept between operators only if a later one needs it.
#pragma once

#include <vector>

#include "engine/operators/plan_builder.h"

namespace duet {

// In order, with their circuits not yet compiled. The graph has no operation on tables.
std::vector<SharedOperator> JointOperators(PlanBuilder& builder, const Computation& computation);

}  // namespace duet
