// A fragment as gates: optimised, but not yet split or given slots.
#pragma once

#include "engine/circuit/builder.h"
#include "engine/compiler/fragment.h"
#include "engine/compiler/ring_circuit.h"

namespace duet {

// The circuit's inputs are the leaves' bits, and then those that `ring` unpacks. Its outputs are the fragment's. The
// terms of `ring` are its wires, and the number of a kLoad is that of its leaf.
struct Draft {
  Circuit circuit;
  Wire first_unpacked;
  RingCircuit ring;
};

Draft DraftOf(const Fragment& fragment, Family family);

}  // namespace duet
