#include "engine/planner/local_work.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "engine/ir/gates.h"
#include "engine/operators/groups.h"
#include "engine/operators/key_totals.h"
#include "engine/operators/local.h"
#include "engine/operators/route.h"

namespace duet {
namespace {

constexpr std::uint64_t kMostGatesLeftPerBit = 64;
// A streamed value is computed again for each circuit that reads it.
constexpr std::size_t kMostReadsStreamed = 4;
constexpr std::size_t kNotRead = std::numeric_limits<std::size_t>::max();

bool IsStored(const GraphNode& node) { return ClassOf(node.op) != OpClass::kLeaf && node.op != Op::kView; }

bool FixesBits(const Graph& graph, const GraphNode& node) {
  const auto is_constant = [&](NodeId id) { return graph[id].op == Op::kConstant; };
  if (InfoOf(node.op).gates == Gates::kNone || node.op == Op::kNot) return true;
  if (node.op == Op::kSelect) return is_constant(node.operands[1]) && is_constant(node.operands[2]);
  if (node.op == Op::kShiftLeft || node.op == Op::kShiftRight) return is_constant(node.operands[1]);
  return (InfoOf(node.op).gates == Gates::kBitwise || node.op == Op::kMultiply) &&
         std::ranges::any_of(node.operands, is_constant);
}

class LocalWorkPlanner {
 public:
  LocalWorkPlanner(PlanBuilder& builder, const std::vector<SharedOperator>& joint)
      : builder_(builder), graph_(builder.graph()), joint_(joint), parts_(graph_.size()) {
    for (std::size_t place = 0; place < joint.size(); ++place) {
      for (const RegisterId id : joint[place]->reads()) NoteRead(id, place, false);
      for (const CircuitUse& use : joint[place]->circuits()) {
        for (const Leaf& leaf : use.leaves) NoteReads(leaf, place);
      }
    }
    AssignParts();
  }

  std::vector<SharedOperator> Run() {
    std::map<PartKey, std::vector<NodeId>, std::greater<>> nodes;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (parts_[id].before != kNotRead && IsStored(graph_[id])) nodes[parts_[id]].push_back(id);
    }
    std::vector<SharedOperator> all;
    std::size_t left = joint_.size();
    for (const auto& [part, ids] : nodes) {
      while (left > part.before) all.push_back(joint_[--left]);
      if (part.level % 2 == 0) {
        all.push_back(LocalOperatorOf(part, ids));
        for (const NodeId id : ids) all.back()->NoteLineOf(graph_[id]);
        continue;
      }
      for (const NodeId id : ids) {
        if (graph_[id].op != Op::kResult) all.emplace_back(OwnOperatorOf(id, ids))->NoteLineOf(graph_[id]);
      }
    }
    while (left > 0) all.push_back(joint_[--left]);
    std::ranges::reverse(all);
    return all;
  }

 private:
  // Nodes with the same key are one operator's, and keys are in an order in which those can run.
  struct PartKey {
    std::size_t before = kNotRead;  // The first joint operator that needs the node.
    std::uint32_t level = 0;        // Odd for a node with an operator of its own. Its readers have the next even one.
    Owner owner = Owner::kPublic;

    auto operator<=>(const PartKey&) const = default;
  };

  void NoteRead(RegisterId read, std::size_t place, bool is_in_order) {
    const std::optional<NodeId> id = builder_.NodeInTheClear(read);
    if (!id) return;
    parts_[*id].before = std::min(parts_[*id].before, place);
    if (!is_in_order || ++reads_[*id] > kMostReadsStreamed) held_.insert(*id);
  }

  void NoteReads(const Leaf& leaf, std::size_t place) {
    for (const auto& [source, start, count, first, step] : leaf.pieces) {
      if (source.kind == Source::Kind::kRegister)
        NoteRead(source.index, place,
                 leaf.pieces.size() == 1 && step == 1 && count == builder_.registers()[source.index].rows);
    }
  }

  void AssignParts() {
    for (NodeId id = graph_.size(); id-- > 0;) {
      if (IsReceived(graph_, graph_[id])) continue;  // A joint operator writes it, and it takes that one's part.
      ForEachRead(graph_[id],
                  [&](NodeId read) { parts_[read].before = std::min(parts_[read].before, parts_[id].before); });
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const GraphNode& node = graph_[id];
      PartKey& part = parts_[id];
      if (node.op == Op::kResult) {
        part = parts_[node.operands[0]];
        continue;
      }
      part.owner = node.owner;
      ForEachRead(node,
                  [&](NodeId read) { part.level = std::max(part.level, parts_[read].level + parts_[read].level % 2); });
      if (ClassOf(node.op) == OpClass::kAlone) ++part.level;
    }
  }

  SharedOperator LocalOperatorOf(const PartKey& part, const std::vector<NodeId>& ids) {
    Roots roots;
    for (const NodeId id : ids) {
      if (!builder_.IsWanted(id)) continue;
      const GraphNode& node = graph_[id];
      const bool streams = IsRowByRow(node.op) && node.rows > kWindowRows && !held_.contains(id) &&
                           (roots.streamed.empty() || graph_[roots.streamed[0]].rows == node.rows);
      (streams ? roots.streamed : roots.whole).push_back(id);
    }
    return std::make_shared<LocalOperator>(builder_, part.owner, roots, [&](NodeId id) {
      const bool is_leaf = IsStored(graph_[id]) && parts_[id] != part;
      if (is_leaf) held_.insert(id);
      return is_leaf;
    });
  }

  // `part` has the nodes of its results, if it has several.
  SharedOperator OwnOperatorOf(NodeId id, std::span<const NodeId> part) {
    const GraphNode& node = graph_[id];
    held_.insert(node.operands.begin(), node.operands.end());
    if (node.op == Op::kRoute) return std::make_shared<RouteOperator>(builder_, id);
    if (node.op == Op::kKeyTotals) return std::make_shared<KeyTotalsOperator>(builder_, id, part);
    if (node.op == Op::kMove || node.op == Op::kMoveBack) return std::make_shared<MoveOperator>(builder_, id);
    if (node.op != Op::kOrder) return std::make_shared<GroupOperator>(builder_, id);
    std::optional<RegisterId> keys;
    if (!node.operands.empty()) keys = builder_.RegisterOf(node.operands[0]);
    const RegisterId order = builder_.RegisterOf(id);
    return std::make_shared<OrderOperator>(builder_.registers(), keys, order);
  }

  PlanBuilder& builder_;
  const Graph& graph_;
  const std::vector<SharedOperator>& joint_;
  std::vector<PartKey> parts_;
  std::map<NodeId, std::size_t> reads_;
  std::set<NodeId> held_;  // The nodes that cannot be streamed.
};

}  // namespace

std::vector<bool> StaysInCircuits(const Graph& graph) {
  std::vector<bool> stays(graph.size());
  std::vector<std::uint64_t> gates(graph.size());  // With those of the operands that stay.
  for (NodeId id = 0; id < graph.size(); ++id) {
    const GraphNode& node = graph[id];
    if (node.owner == Owner::kJoint || !IsRowByRow(node.op) || node.op == Op::kCall || IsOnFloats(graph.nodes(), node))
      continue;
    std::uint64_t width = node.type.width;
    bool reads_stored = false;
    gates[id] = EstimateGates(graph.nodes(), node);
    for (const NodeId operand : node.operands) {
      gates[id] += stays[operand] ? gates[operand] : 0;
      reads_stored = reads_stored || (!stays[operand] && IsStored(graph[operand]));
      width = std::max<std::uint64_t>(width, graph[operand].type.width);
    }
    // For bitwise work on inputs, the circuit's compiler finds the fewest bits to hand over. It also sees where bits
    // that enter anyway are the same, such as those of abs(x) and of the dividend's magnitude in x / y.
    const bool is_bitwise =
        InfoOf(node.op).gates == Gates::kBitwise || node.op == Op::kAbs || node.op == Op::kHighestBit;
    const bool is_cheap = FixesBits(graph, node) || (is_bitwise && !reads_stored);
    stays[id] = is_cheap && gates[id] <= kMostGatesLeftPerBit * width;
  }
  return stays;
}

std::vector<SharedOperator> WithLocalWork(PlanBuilder& builder, const std::vector<SharedOperator>& joint) {
  return LocalWorkPlanner(builder, joint).Run();
}

}  // namespace duet
