// A fragment as optimised gates and a tape in rings, not yet split, scheduled or given slots.
#pragma once

#include "engine/arithmetic/tape.h"
#include "engine/circuit/builder.h"
#include "engine/compiler/fragment.h"

namespace duet {

// The circuit's inputs are the leaves' bits, and then those that the tape unpacks. Its outputs are the fragment's. The
// detail of a kLoad is the number of its leaf.
struct Draft {
  Circuit circuit;
  Wire first_unpacked;
  Tape tape;
};

Draft DraftOf(const Fragment& fragment, Family family);

}  // namespace duet
