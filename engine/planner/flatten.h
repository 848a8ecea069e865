// A whole computation as one circuit.
#pragma once

#include "engine/circuit/builder.h"
#include "engine/ir/computation.h"

namespace duet {

// Its inputs are the parties' in order, each with its rows side by side from the first; public ones are built in, from
// `inputs`. Its outputs are likewise. Throws BadInput if it would pass a circuit's limits.
Circuit Flatten(const Computation& computation, const Values& inputs, Family family);

}  // namespace duet
