// A compiled circuit as text. Each part lists its inputs, its gates level by level, and its outputs:
//
//   s4 = s2 & s3
//
// Slots s0 and s1 hold the constants. The instructions of a part's tape come between the gates, as tape_printer.h shows
// them.
#pragma once

#include <string>

#include "engine/compiler/split_circuit.h"

namespace duet {

std::string Print(const SplitCircuit& split);

}  // namespace duet
