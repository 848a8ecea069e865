// The row-by-row operations that become one circuit, apart from the graph that they were cut from.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

struct Fragment {
  struct Output {
    NodeId node;
    std::uint32_t bits;  // The lowest ones.
  };

  // Leaves are inputs, numbered by their place in `leaves`. `is_array` says whether a node changes from row to row.
  std::vector<GraphNode> nodes;
  std::vector<NodeId> leaves;  // In the graph.
  std::vector<Output> outputs;

  // Equal for two fragments that make the same circuits, whatever their rows.
  std::string key;
  std::uint64_t estimated_gates = 0;
  bool has_families = false;  // The two families of blocks would make different circuits of it.
};

// Everything from the outputs back to the nodes that are leaves. With `one_row`, single values count as that row.
Fragment CutFragment(const Graph& graph, std::vector<Fragment::Output> outputs,
                     const std::function<bool(NodeId)>& is_leaf, bool one_row);

// The operations that have gates, each once, such as "multiply, add, less".
std::string SummaryOf(std::span<const GraphNode> nodes);

}  // namespace duet
