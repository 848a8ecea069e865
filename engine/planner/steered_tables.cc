#include "engine/planner/steered_tables.h"

#include <utility>

#include "engine/planner/compaction.h"
#include "engine/planner/runs.h"

namespace duet {
namespace {

// The interpreter's hash table would show a party's keys by its time. Its other passes show nothing.
std::vector<NodeId> DoneAlone(Graph& graph, GraphNode node, const std::vector<NodeId>& operands, Owner owner) {
  node.owner = owner;
  node.operands = operands;
  if (node.op == Op::kCombineByKey && owner != Owner::kPublic) {
    node.op = Op::kKeyTotals;
    for (NodeId& operand : node.operands) operand = graph.Copy(operand, owner);
  }
  return graph.AppendWithResults(std::move(node));
}

// From integers that hold the columns' values.
std::vector<NodeId> ByNetworks(Ordering& ordering, const GraphNode& node, NodeId first,
                               const std::vector<NodeId>& values, const std::vector<Bounds>& bounds) {
  Graph& graph = ordering.graph();
  if (node.op == Op::kCompact) return ExpandCompact(graph, first, values, node.rows);
  if (node.op == Op::kRepeat) return ExpandRepeat(graph, first, values, node.rows, node.results[0].bits);
  std::vector<RunColumn> columns;
  columns.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    columns.push_back({.values = values[i],
                       .combination = node.Get<CombineAttribute>().combinations[i],
                       .bounds = bounds[node.operands[1 + i]],
                       .width = node.results[i].type.width});
  }
  return node.op == Op::kScanRuns ? ExpandScanRuns(graph, first, columns)
                                  : ExpandCombineByKey(ordering, first, std::move(columns));
}

}  // namespace

bool IsSteeredTable(Op op) {
  return op == Op::kScanRuns || op == Op::kCombineByKey || op == Op::kCompact || op == Op::kRepeat;
}

std::vector<NodeId> ExpandSteeredTable(Ordering& ordering, const GraphNode& node, const std::vector<NodeId>& operands,
                                       const std::vector<Bounds>& bounds) {
  Graph& graph = ordering.graph();
  Owner owner = Owner::kPublic;
  for (const NodeId operand : operands) owner = owner | graph[operand].owner;
  if (ordering.IsDoneAlone(owner)) return DoneAlone(graph, node, operands, owner);

  std::vector<NodeId> values;
  for (std::size_t i = 1; i < operands.size(); ++i) {
    const Type type = graph[operands[i]].type;
    values.push_back(type.is_integral() ? graph.Cast(operands[i], bounds[node.operands[i]].type())
                                        : graph.Field(operands[i], 0, Unsigned(type.width)));
  }
  std::vector<NodeId> results = ByNetworks(ordering, node, operands[0], values, bounds);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Type type = node.results[i].type;
    results[i] = Showable(graph, type.is_integral() ? graph.Cast(results[i], type) : graph.Field(results[i], 0, type));
  }
  return results;
}

}  // namespace duet
