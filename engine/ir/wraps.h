// Finding out whether arithmetic wrapped.
#pragma once

#include <map>
#include <span>

#include "engine/ir/graph.h"

namespace duet {

// Adds, for each line whose arithmetic the roots come from, a single bool: whether it wraps in any row.
std::map<std::uint32_t, NodeId> WatchWraps(Graph& graph, std::span<const NodeId> roots);

}  // namespace duet
