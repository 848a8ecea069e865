// Which of a graph's joint nodes are computed together, and in what order.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

// Nodes for one operator: single values, or arrays of one length and the reductions of such arrays, or one operation
// on whole arrays, such as a network.
struct Group {
  bool on_arrays;
  std::uint64_t rows;
  std::vector<NodeId> nodes;
};

// A group uses only its own nodes and those of earlier groups. Leaves, views, results and what is not joint are in
// none.
std::vector<Group> GroupNodes(const Graph& graph, std::span<const NodeId> roots);

// For each node: whether a later operator had better compute it again than have it kept.
std::vector<bool> WorthRepeating(const Graph& graph);

}  // namespace duet
