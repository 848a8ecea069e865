// What holds for every compiled circuit, whether it was made just now or read from a store.
#pragma once

#include "engine/compiler/split_circuit.h"

namespace duet {

// Throws InternalError if a part's levels do not add up to its gates, if it uses a slot that it lacks, if it takes an
// output that no earlier part has, or if its tape does not pass tape_verifier.h.
void Verify(const SplitCircuit& split);

}  // namespace duet
