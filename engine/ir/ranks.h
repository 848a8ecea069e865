// Unsigned numbers that stand for values when those are sorted.
#pragma once

#include "engine/ir/graph.h"

namespace duet {

// An unsigned value in the same order. The two zeros are equal, and NaNs come last.
NodeId RankOfFloat(Graph& graph, NodeId key);

}  // namespace duet
