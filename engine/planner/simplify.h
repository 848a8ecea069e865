// Drops the nodes that no output needs, and computes once what a party would compute twice in the clear. A value that
// it had twice would also enter the circuits twice, at an OT for each bit. Joint gates are left to the optimiser.
#pragma once

#include "engine/ir/computation.h"

namespace duet {

Computation Simplify(const Computation& computation);

}  // namespace duet
