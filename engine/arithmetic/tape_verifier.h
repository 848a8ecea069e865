// What holds for every scheduled tape.
#pragma once

#include "engine/arithmetic/tape.h"

namespace duet {

// Throws InternalError, naming the first instruction that does not suit its opcode's row, reads a vector that is not
// ready or is of another domain or length, or takes a secret for public. `wire_slots` is how many Boolean slots the
// tape's circuit has.
void Verify(const Tape& tape, std::uint32_t wire_slots = 0);

}  // namespace duet
