#include "engine/planner/joint_work.h"

#include <algorithm>
#include <utility>

#include "engine/operators/map.h"
#include "engine/operators/match.h"
#include "engine/operators/network.h"
#include "engine/operators/permute.h"
#include "engine/operators/prefix_sum.h"
#include "engine/operators/reduce.h"
#include "engine/operators/wavefront.h"
#include "engine/planner/local_work.h"
#include "engine/planner/phases.h"

namespace duet {
namespace {

class JointWorkPlanner {
 public:
  JointWorkPlanner(PlanBuilder& builder, const Computation& computation)
      : builder_(builder),
        graph_(computation.graph),
        groups_(GroupNodes(graph_, computation.outputs)),
        repeated_(WorthRepeating(graph_)),
        stays_(StaysInCircuits(graph_)),
        group_of_(graph_.size()) {
    for (const Group& group : groups_) {
      for (const NodeId id : group.nodes) group_of_[id] = &group;
    }
  }

  std::vector<SharedOperator> Run() {
    std::vector<SharedOperator> operators;
    for (std::size_t index = groups_.size(); index-- > 0;) {
      const SharedOperator op = OperatorOf(groups_[index]);
      if (!op) continue;
      for (const NodeId id : groups_[index].nodes) op->NoteLineOf(graph_[id]);
      operators.push_back(op);
    }
    std::ranges::reverse(operators);
    return operators;
  }

 private:
  bool IsAnyResultWanted(NodeId id) const {
    const std::size_t results = IsRowByRow(graph_[id].op) ? 1 : std::max<std::size_t>(graph_[id].results.size(), 1);
    for (std::uint32_t result = 0; result < results; ++result) {
      if (builder_.IsWanted(id, result)) return true;
    }
    // Work in the clear, which is planned later, may be all that reads what a party receives.
    return builder_.OutputOf(id).has_value() || ClassOf(graph_[id].op) == OpClass::kMessages;
  }

  // Null if no later operator reads anything of the group's.
  SharedOperator OperatorOf(const Group& group) {
    if (std::ranges::none_of(group.nodes, [&](NodeId id) { return IsAnyResultWanted(id); })) return nullptr;
    const NodeId first = group.nodes[0];
    switch (ClassOf(graph_[first].op)) {
      case OpClass::kRowByRow:
      case OpClass::kReduction:
        return MapOrReduce(group);
      case OpClass::kWavefront:
        return std::make_shared<WavefrontOperator>(builder_, first);
      case OpClass::kScan:
      case OpClass::kNetwork:
        if (graph_[first].type.is_ring()) return std::make_shared<PrefixSumOperator>(builder_, first);
        return std::make_shared<NetworkOperator>(builder_, first);
      default:
        return MessagesOf(first);
    }
  }

  SharedOperator MessagesOf(NodeId id) {
    switch (graph_[id].op) {
      case Op::kMatch:
        return std::make_shared<MatchOperator>(builder_, id);
      case Op::kIntersect:
        return std::make_shared<IntersectOperator>(builder_, id);
      case Op::kPermute:
        return std::make_shared<PermuteOperator>(builder_, id);
      case Op::kSpread:
        return std::make_shared<SpreadOperator>(builder_, id);
      default:
        throw InternalError("no operator runs {}", InfoOf(graph_[id].op).name);
    }
  }

  SharedOperator MapOrReduce(const Group& group) {
    std::vector<Fragment::Output> outputs;
    std::vector<Sink> sinks;
    std::vector<Reduction> reductions;
    const auto write = [&](NodeId value, RegisterId to, Axis axis = kRowAxis) {
      outputs.push_back({value, graph_[value].bits});
      sinks.push_back({to, graph_[value].bits, axis});
    };
    for (const NodeId id : group.nodes) {
      const GraphNode& node = graph_[id];
      if (!IsAnyResultWanted(id)) continue;
      if (const std::optional<RegisterId> output = builder_.OutputOf(id)) {
        write(id, *output);
      } else if (node.type.is_ring()) {
        outputs.push_back(IsReduction(node.op) ? Fragment::Output{node.operands[0], 0, Fragment::Form::kTotal}
                                               : Fragment::Output{id, 0, Fragment::Form::kWords});
        sinks.push_back({builder_.RegisterOf(id), 0});
      } else if (!IsReduction(node.op)) {
        write(id, builder_.RegisterOf(id));
      } else {
        Reduction& reduction = reductions.emplace_back(Reduction{id});
        for (const NodeId operand : node.operands) {
          write(operand,
                builder_.NewRegister({graph_[operand].bits, group.rows, Owner::kJoint, Representation::kTreeLevel}),
                kSecondAxis);
          reduction.operands.push_back(sinks.back().to);
        }
      }
    }
    const auto is_leaf = [&](NodeId id) {
      if (graph_[id].owner != Owner::kJoint) return !stays_[id];
      return !IsRowByRow(graph_[id].op) || (group_of_[id] != &group && !(repeated_[id] && group.on_arrays));
    };
    CircuitUse use = builder_.Use(
        CutFragment(graph_, std::move(outputs), is_leaf, !group.on_arrays),
        [&](NodeId id) { return builder_.LeafOf(id); }, std::move(sinks));
    if (reductions.empty()) return std::make_shared<MapOperator>(group.rows, std::move(use));
    return std::make_shared<ReduceOperator>(builder_, group.rows, std::move(use), std::move(reductions));
  }

  PlanBuilder& builder_;
  const Graph& graph_;
  const std::vector<Group> groups_;
  const std::vector<bool> repeated_;
  const std::vector<bool> stays_;
  std::vector<const Group*> group_of_;
};

}  // namespace

std::vector<SharedOperator> JointOperators(PlanBuilder& builder, const Computation& computation) {
  return JointWorkPlanner(builder, computation).Run();
}

}  // namespace duet
