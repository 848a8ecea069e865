#include "engine/ir/wraps.h"

namespace duet {

std::vector<bool> Ancestors(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<bool> live(graph.nodes().size());
  for (const NodeId root : roots) live[root] = true;
  for (auto id = static_cast<NodeId>(live.size()); id-- > 0;) {
    if (!live[id]) continue;
    for (const NodeId operand : graph[id].operands) live[operand] = true;
    for (const ViewPiece& piece : graph[id].pieces) live[piece.node] = true;
  }
  return live;
}

// Each operation is done again in a type that is too wide to wrap.
std::map<std::uint32_t, NodeId> WatchWraps(Graph& graph, std::span<const NodeId> roots) {
  std::map<std::uint32_t, NodeId> flags;
  const std::vector<bool> live = Ancestors(graph, roots);
  for (NodeId id = 0; id < live.size(); ++id) {
    if (!live[id] || graph[id].line == 0 || graph[id].bits < graph[id].type.width) continue;
    const GraphNode node = graph[id];
    const Type wide = Signed(node.op == Op::kMultiply ? 2 * node.type.width + 1 : node.type.width + 32);
    std::vector<NodeId> operands = node.operands;
    for (NodeId& operand : operands) operand = graph.Cast(operand, wide);
    const NodeId exact = node.op == Op::kSum ? graph.Reduce(Op::kSum, operands[0]) : graph.Apply(node.op, operands);
    NodeId wraps = graph.Apply(Op::kNot, {graph.Apply(Op::kEqual, {exact, graph.Cast(id, wide)})});
    if (graph[wraps].is_array) wraps = graph.Reduce(Op::kAny, wraps);
    const auto [flag, is_first] = flags.try_emplace(node.line, wraps);
    if (!is_first) flag->second = graph.Apply(Op::kOr, {flag->second, wraps});
  }
  return flags;
}

}  // namespace duet
