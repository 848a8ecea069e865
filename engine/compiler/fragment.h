// The row-by-row operations that become one circuit, apart from the graph that they were cut from.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

struct Fragment {
  // How an output leaves the circuit. All but kBits are for additive shares, and go to a register of ring words.
  enum class Form : std::uint8_t { kBits, kWords, kTotal, kRunningSums };

  struct Output {
    NodeId node;
    std::uint32_t bits = 0;  // Under kBits, how many of the lowest ones.
    Form form = Form::kBits;
  };

  // Leaves are inputs, numbered by their place in `leaves`. `is_array` says whether a node changes from row to row.
  // A leaf of a ring type arrives in words. Its `bits` are those of any rows that arrive as bits instead.
  std::vector<GraphNode> nodes;
  std::vector<NodeId> leaves;  // In the graph.
  std::vector<Output> outputs;

  // Equal for two fragments that make the same circuits, whatever their rows.
  std::string key;
  std::uint64_t estimated_gates = 0;
  bool has_families = false;  // Its circuit of least size differs from its circuit of least depth.
};

// Everything from the outputs back to the nodes that are leaves. With `one_row`, single values count as that row.
Fragment CutFragment(const Graph& graph, std::vector<Fragment::Output> outputs,
                     const std::function<bool(NodeId)>& is_leaf, bool one_row);

// The operations that have gates, each once, such as "multiply, add, less".
std::string SummaryOf(std::span<const GraphNode> nodes);

}  // namespace duet
