// What holds for every plan.
#pragma once

#include "engine/runtime/plan.h"

namespace duet {

// Throws InternalError, naming the first operator that reads a register which nothing has written, takes a register in
// a representation that it cannot work on, or reads rows that the register lacks.
void Verify(const Plan& plan);

}  // namespace duet
