#include "engine/ir/wraps.h"

namespace duet {

// Each operation is done again in a type that is too wide to wrap.
std::map<std::uint32_t, NodeId> WatchWraps(Graph& graph, std::span<const NodeId> roots) {
  std::map<std::uint32_t, NodeId> flags;
  const std::vector<bool> live = Ancestors(graph, roots);
  for (NodeId id = 0; id < live.size(); ++id) {
    if (!live[id] || graph[id].line == 0 || graph[id].bits < graph[id].type.width) continue;
    const GraphNode node = graph[id];
    const Type wide =
        node.op == Op::kMultiply ? Type{node.type.kind, 2 * node.type.width} : Signed(node.type.width + 32);
    std::vector<NodeId> operands = node.operands;
    for (NodeId& operand : operands) operand = graph.Cast(operand, wide);
    const NodeId exact = IsRowByRow(node.op)    ? graph.Apply(node.op, operands)
                         : IsReduction(node.op) ? graph.Reduce(node.op, operands[0])
                                                : graph.Scan(node.op, operands[0]);
    NodeId wraps = graph.Apply(Op::kNot, {graph.Apply(Op::kEqual, {exact, graph.Cast(id, wide)})});
    if (graph[wraps].is_array) wraps = graph.Reduce(Op::kAny, wraps);
    const auto [flag, is_first] = flags.try_emplace(node.line, wraps);
    if (!is_first) flag->second = graph.Apply(Op::kOr, {flag->second, wraps});
  }
  return flags;
}

}  // namespace duet
