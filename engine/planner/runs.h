// scan_runs and combine_by_key as networks, for rows that no party may work on alone.
#pragma once

#include <vector>

#include "engine/ir/bounds.h"
#include "engine/planner/ordering.h"

namespace duet {

// An integer array that is no wider than its values need.
struct RunColumn {
  NodeId values;
  Combination combination;
  Bounds bounds;
  std::uint32_t width;  // A sum wraps here.
};

// The results are integers that are as wide as they need to be. There are at least two rows.
std::vector<NodeId> ExpandScanRuns(Graph& graph, NodeId starts, const std::vector<RunColumn>& columns);
// The rows are put in the order of their keys, each run is scanned, its last row is carried back, and the order is
// undone.
std::vector<NodeId> ExpandCombineByKey(Ordering& ordering, NodeId keys, std::vector<RunColumn> columns);

}  // namespace duet
