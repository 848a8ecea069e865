// A part of a graph as a graph of its own.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

struct Subgraph {
  Graph graph;
  std::vector<NodeId> roots;   // In this graph.
  std::vector<NodeId> leaves;  // In the one that it was cut from. Leaf i is input i here.
};

// Everything from the roots back to the nodes that are leaves. A constant never is one, and an input that is none
// keeps its index.
Subgraph Cut(const Graph& graph, std::span<const NodeId> roots, const std::function<bool(NodeId)>& is_leaf);

}  // namespace duet
