// A tape as text, with a line for each instruction.
#pragma once

#include <string>

#include "engine/arithmetic/tape.h"

namespace duet {

std::string Print(const Tape& tape);

}  // namespace duet
