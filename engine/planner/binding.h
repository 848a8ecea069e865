// An outline for a peer that may cheat. No party works on its own inputs in the clear, where it could bend the work,
// and each input bit enters the joint circuits at most once, so that it cannot have two values. The one
// exception is the swaps of a permuter, which a party finds alone: they are its input, and the circuit checks the
// order.
#pragma once

#include "engine/planner/planner.h"

namespace duet {

// An input that one stage reads row by row still streams. Any other is first copied to a joint register. The
// computation has no shares.
Outline BindInputs(const Outline& outline);

}  // namespace duet
