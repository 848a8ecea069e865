// What holds for every graph, whichever front end or pass made it.
#pragma once

#include "engine/ir/computation.h"

namespace duet {

// Throws InternalError, naming the first node that breaks its row in the table of operations, reads a later node, has
// other rows than its operands, or has an owner who could not know them.
void Verify(const Computation& computation);

}  // namespace duet
