// Runs a program's public control flow with a job's lengths and public inputs, and leaves a graph of what remains.
#pragma once

#include "engine/frontend/duet/syntax.h"
#include "engine/ir/computation.h"

namespace duet {

// A job obeys its program's `require` statements. One that is unrolled only to learn its size need not.
enum class Requirements : std::uint8_t { kChecked, kIgnored };

namespace language {

// The program must have passed its check. Throws BadInput with the place, or Refused if a requirement fails.
//
// A job has every public input. To price one, some may be absent: requirements on them are then passed over, and
// control flow that needs them throws Undecided.
Computation UnrollProgram(const Syntax& syntax, const Signature& signature, const Shape& shape, const Values& inputs,
                          Requirements requirements);

}  // namespace language
}  // namespace duet
