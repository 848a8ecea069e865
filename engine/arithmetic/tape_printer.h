// A tape as text, with a line for each instruction:
//
//   v2: fp[1000] = multiply v0 v1
#pragma once

#include <string>

#include "engine/arithmetic/tape.h"

namespace duet {

std::string InstructionLine(const Instruction& instruction, Spot spot);
std::string Print(const Tape& tape);

}  // namespace duet
