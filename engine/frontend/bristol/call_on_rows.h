// The front end for Bristol circuits.
#pragma once

#include <memory>

#include "engine/ir/computation.h"

namespace duet {

// A graph that calls the circuit once for each row of the inputs that are arrays, or just once if none is. `signature`
// is the circuit's, with any roles.
Computation CallOnRows(const std::shared_ptr<const NamedCircuit>& circuit, const Signature& signature,
                       const Shape& shape);

}  // namespace duet
