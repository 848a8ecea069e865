// Which arithmetic goes on additive shares, and in how wide a ring.
#pragma once

#include "engine/ir/computation.h"

namespace duet {

bool FitsRing(Type type);
bool IsPrefixSum(Op op);
// Whether the node is far cheaper on additive shares than as gates, so that its operands are wanted as such.
bool GainsFromRings(const Graph& graph, const GraphNode& node);

// Moving shares to a wider ring takes a comparison, and computing in that ring from the start takes none. So arithmetic
// that cannot wrap, and whose result is wanted in a wider ring, is given that ring's width.
Computation WithRingsWidened(const Computation& computation);

}  // namespace duet
