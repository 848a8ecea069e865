// A plan for a peer that may cheat. No party works on its own inputs in the clear, where it could bend the work, and
// each input bit enters the joint circuits at most once, so that it cannot have two values. The one exception is the
// swaps of a permuter, which a party finds alone: they are its input, and the circuit checks the order.
#pragma once

#include <vector>

#include "engine/operators/plan_builder.h"

namespace duet {

// Takes every value that one party would work out alone for a joint one, inputs included. What a route comes from is
// also kept as it was, for that route alone. The computation has no shares.
Computation WithSecretsJoint(const Computation& computation);

// For the operators of such a computation. An input that one of them reads row by row still streams. Any other is first
// copied to a joint register, by an operator that is put first.
void BindInputs(PlanBuilder& builder, const Computation& computation, std::vector<SharedOperator>& operators);

// For a float that a cheater gives. A NaN's payload would show which of two equal values came through arithmetic.
NodeId WithCanonicalNans(Graph& graph, NodeId input);

}  // namespace duet
