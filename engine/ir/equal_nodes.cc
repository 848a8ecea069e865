#include "engine/ir/equal_nodes.h"

#include <string>
#include <unordered_map>
#include <utility>

#include "engine/ir/merged_tables.h"
#include "engine/ir/printer.h"

namespace duet {
namespace {

// The copies that one reader must have to itself. A party's own network is among those readers, since a later pass may
// make it joint. A network's swaps are never among the copies: two would let a cheater give two different orders.
std::vector<bool> ExclusiveCopies(const Computation& computation) {
  const Graph& graph = computation.graph;
  std::vector<bool> is_exclusive(graph.size());
  for (const NodeId output : computation.outputs) is_exclusive[output] = true;
  for (const GraphNode& node : graph.nodes()) {
    if (!IsNetwork(node.op) && node.op != Op::kWavefront && ClassOf(node.op) != OpClass::kMessages) continue;
    for (const NodeId operand : std::span(node.operands).first(node.operands.size() - (ReadsPairs(node.op) ? 1 : 0)))
      is_exclusive[operand] = graph[operand].op == Op::kCopy;
  }
  return is_exclusive;
}

bool IsDrawnAfresh(const GraphNode& node) {
  return node.op == Op::kShuffle || (node.op == Op::kOrder && node.operands.empty()) ||
         ClassOf(node.op) == OpClass::kMessages;
}

std::string TextOfValue(const GraphNode& node) {
  return fmt::format("{} {} {} {} {}", NodeText(node), static_cast<int>(node.type.kind), static_cast<int>(node.owner),
                     node.is_array, node.rows);
}

class NodeSharer {
 public:
  NodeSharer(const Computation& computation, bool (*may_share)(const GraphNode& node), Graph& to)
      : may_share_(may_share), is_exclusive_(ExclusiveCopies(computation)), to_(to) {}

  // The node's operands are those of the new graph.
  NodeId Add(NodeId id, GraphNode node) {
    if (!may_share_(node) || IsDrawnAfresh(node)) return Append(std::move(node));
    const auto [found, is_new] = made_.try_emplace(TextOf(node, is_exclusive_[id]));
    if (is_new) return found->second = Append(std::move(node));
    if (!is_exclusive_[id]) return found->second;
    const NodeId copy = Append(std::move(node));
    first_equal_[copy] = found->second;
    return copy;
  }

 private:
  NodeId Append(GraphNode node) {
    first_equal_.push_back(to_.size());
    return to_.Append(std::move(node));
  }

  // A result of an operation on tables depends only on the keys and on its own column.
  std::string TextOf(GraphNode node, bool is_exclusive) const {
    if (node.op == Op::kResult && HasIndependentColumns(to_[node.operands[0]]))
      return TextOfResult(to_[node.operands[0]], node.Get<ResultAttribute>().index);
    ForEachRead(node, [&](NodeId& read) { read = first_equal_[read]; });
    return fmt::format("{} {} {}", TextOfValue(node), is_exclusive, IsOnTables(node.op) ? TextOfKeys(node) : "");
  }

  bool (*may_share_)(const GraphNode& node);
  const std::vector<bool> is_exclusive_;
  Graph& to_;
  std::unordered_map<std::string, NodeId> made_;
  std::vector<NodeId> first_equal_;  // By the new graph's nodes. Only an exclusive copy has another than itself.
};

}  // namespace

Computation WithEqualNodesShared(const Computation& computation, bool (*may_share)(const GraphNode& node)) {
  Computation shared = computation.WithoutGraph();
  NodeSharer sharer(computation, may_share, shared.graph);
  Rebuild(computation, shared, [&](NodeId id, std::span<const NodeId> places) {
    GraphNode node = computation.graph[id];
    ForEachRead(node, [&](NodeId& read) { read = places[read]; });
    return sharer.Add(id, std::move(node));
  });
  return shared;
}

Computation MergeEqualNodes(const Computation& computation) {
  return WithTablesMerged(WithEqualNodesShared(computation, [](const GraphNode& /*node*/) { return true; }));
}

}  // namespace duet
