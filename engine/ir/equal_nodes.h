// Computes once what a graph would compute twice.
#pragma once

#include "engine/ir/computation.h"

namespace duet {

// Without the nodes that no output needs, and with one node in place of any that are equal and that `may_share` allows.
// Random orders, messages, outputs and the copies on which those or a network work are never shared.
Computation WithEqualNodesShared(const Computation& computation, bool (*may_share)(const GraphNode& node));

// For a graph that has no marks left to spell out. All equal nodes are shared, joint ones too. An operation on tables
// loses the columns whose results nothing reads, and those that have the same keys and the same owner become one,
// unless one needs a result of the other.
Computation MergeEqualNodes(const Computation& computation);

}  // namespace duet
