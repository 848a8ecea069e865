// Chooses how scan_runs, combine_by_key, compact and repeat run. One array steers the rows of each.
#pragma once

#include <vector>

#include "engine/ir/bounds.h"
#include "engine/planner/ordering.h"

namespace duet {

bool IsSteeredTable(Op op);

// A node for each result of a node of another graph, whose values have those `bounds`. `operands` are in this graph.
std::vector<NodeId> ExpandSteeredTable(Ordering& ordering, const GraphNode& node, const std::vector<NodeId>& operands,
                                       const std::vector<Bounds>& bounds);

}  // namespace duet
