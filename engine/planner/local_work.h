// Where the work that is not joint goes: into local operators on machine words, or into the circuits that read it.
#pragma once

#include <vector>

#include "engine/operators/plan_builder.h"

namespace duet {

// For each node that is not joint: whether the circuits that read it compute it for themselves, in the clear. That is
// so for a few cheap operations that move or fix bits, since a bit that is known or repeated then need not enter.
std::vector<bool> StaysInCircuits(const Graph& graph);

// The operators, with local operators and routes that compute what they read in the clear, each as late as it can be.
std::vector<SharedOperator> WithLocalWork(PlanBuilder& builder, const std::vector<SharedOperator>& joint);

}  // namespace duet
