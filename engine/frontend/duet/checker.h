// Checks a program before its lengths and its public inputs are known. Every array has one row, a loop runs once, both
// branches of an `if` run, and only errors that hold for all lengths and values are reported.
#pragma once

#include "engine/frontend/duet/syntax.h"
#include "engine/ir/computation.h"

namespace duet::language {

// Returns the program with its outputs' types, and with one row in every array. Throws BadInput with the place.
Computation CheckProgram(const Syntax& syntax);

}  // namespace duet::language
