// The last step of a semi-honest protocol whose outputs are XOR shares or additive ones.
//
//   each side -> the other   its shares of the outputs that the other learns, both at once
//
// A value takes whole bytes, but an array of single bits takes eight rows to a byte.
//
// For an output that leaves as shares, the plan has taken away a fresh random mask of party 0's. What is left is opened
// to party 1 as its share, and the mask is party 0's. So the two are uniform, whatever shares the protocol ended with.
//
// A party that is sent no share of an output holds only its own, and a job that stops before this step reveals nothing.
#pragma once

#include "engine/runtime/local_input_stream.h"
#include "engine/planner/choice.h"

namespace duet {

// Returns the outputs that this party learns.
Values OpenOutputs(const Plan& plan, const Values& shares, LocalInputStream& local_inputs, const Context& context);

// Adds that step's bytes and its flight.
void PriceOutputs(const Plan& plan, Party party, Cost& cost);

}  // namespace duet
