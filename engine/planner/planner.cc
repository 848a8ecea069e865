#include "engine/planner/planner.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "engine/base/text.h"
#include "engine/planner/phases.h"
#include "engine/ir/gates.h"
#include "engine/planner/tables.h"

namespace duet {
namespace {

constexpr std::uint64_t kEndless = ~std::uint64_t{0};
// Of all the fragments together, equal ones included.
constexpr std::uint64_t kMaxFragmentNodes = 1 << 18;

class Outliner {
 public:
  explicit Outliner(Outline& outline)
      : outline_(outline),
        graph_(outline.computation->graph),
        repeated_(WorthRepeating(graph_)),
        group_of_(repeated_.size()) {
    const std::vector<NodeId>& outputs = outline.computation->outputs;
    for (std::uint32_t index = 0; index < outputs.size(); ++index) outputs_[outputs[index]] = index;
    const std::vector<Group> groups = GroupNodes(graph_, outputs);
    for (const Group& group : groups) {
      for (const NodeId id : group.nodes) group_of_[id] = &group;
    }
    // From the last, since a stage keeps what the later ones have asked for.
    for (std::size_t index = groups.size(); index-- > 0;) {
      const Group& group = groups[index];
      const Op op = graph_[group.nodes[0]].op;
      if (op == Op::kWavefront) {
        AddWavefront(group.nodes[0]);
      } else if (op == Op::kRoute) {
        AddRouting(group.nodes[0]);
      } else if (IsNetwork(op)) {
        AddNetwork(group.nodes[0]);
      } else {
        AddStage(group);
      }
    }
    std::ranges::reverse(outline.stages);
  }

 private:
  // One value that a level of a tree holds.
  struct Carried {
    Type type;
    Owner owner;
    RegisterId from;
  };
  struct Reduction {
    NodeId node;
    std::vector<Carried> carried;
  };

  RegisterId NewRegister(const Register& wanted) {
    outline_.registers.push_back(wanted);
    return static_cast<RegisterId>(outline_.registers.size() - 1);
  }

  RegisterId RegisterOf(NodeId id) {
    // These work in place.
    if (graph_[id].op == Op::kWavefront) id = graph_[id].operands.back();
    if (IsNetwork(graph_[id].op)) id = graph_[id].operands.front();
    const GraphNode& node = graph_[id];
    if (node.op == Op::kSwaps) wanted_swaps_[node.operands[0]] = id;
    const auto [kept, is_new] = kept_.try_emplace(id);
    if (is_new) kept->second = NewRegister({node.bits, node.rows, node.owner == Owner::kJoint});
    return kept->second;
  }

  Source SourceOf(NodeId id) {
    const GraphNode& node = graph_[id];
    if (node.op == Op::kInput) return {Source::Kind::kInput, node.detail, node.owner};
    if (node.op == Op::kConstant) return {Source::Kind::kConstant, id, node.owner};
    if (node.op == Op::kIota) return {Source::Kind::kIota, 0, node.owner};
    return {Source::Kind::kRegister, RegisterOf(id), node.owner};
  }

  Leaf LeafOf(NodeId id) {
    const GraphNode& node = graph_[id];
    if (node.op != Op::kView) return {{{SourceOf(id), 0, node.rows, 0, 1}}};
    Leaf leaf;
    for (const ViewPiece& piece : node.pieces) {
      leaf.pieces.push_back({SourceOf(piece.node), piece.start, piece.count, piece.first, piece.step});
      if (node.detail == 1) leaf.pieces.back().source.owner = node.owner;
    }
    Count(leaf.pieces.size());
    return leaf;
  }

  void Count(std::uint64_t nodes) {
    nodes_ += nodes;
    if (nodes_ > kMaxFragmentNodes) {
      throw BadInput(
          "the job's stages have more than the limit of {} operations; work on whole arrays rather than in loops",
          kMaxFragmentNodes);
    }
  }

  StepOutline Begin(Fragment fragment, std::vector<Sink> sinks) {
    Count(fragment.nodes.size());
    if (keys_.insert(fragment.key).second) outline_.estimated_gates += fragment.estimated_gates;
    if (outline_.estimated_gates > kMaxPlanGates) {
      throw BadInput(
          "the job's circuits would have more than the limit of {} gates; work on whole arrays rather than in loops",
          kMaxPlanGates);
    }
    return {std::move(fragment), {}, std::move(sinks)};
  }

  void AddStage(const Group& group) {
    std::vector<Fragment::Output> outputs;
    std::vector<Sink> sinks;
    std::vector<Reduction> reductions;
    for (const NodeId id : group.nodes) {
      const GraphNode& node = graph_[id];
      const bool joint = node.owner == Owner::kJoint;
      if (const auto output = outputs_.find(id); output != outputs_.end()) {
        outputs.push_back({id, node.bits, true});
        sinks.push_back({true, output->second, node.bits});
      } else if (!kept_.contains(id)) {
        continue;
      } else if (node.op == Op::kSum && node.type.is_ring()) {
        const std::uint32_t bits = graph_[node.operands[0]].bits;
        outputs.push_back({node.operands[0], bits, true});
        sinks.push_back({false, kept_.at(id), bits});
        outline_.registers[kept_.at(id)].is_total = true;
      } else if (IsReduction(node.op)) {
        const GraphNode& row = graph_[node.operands[0]];
        outputs.push_back({node.operands[0], row.bits, joint});
        sinks.push_back({false, NewRegister({row.bits, group.rows, joint, true}), row.bits, kSecondAxis});
        reductions.push_back({id, {{row.type, node.owner, sinks.back().index}}});
      } else {
        outputs.push_back({id, node.bits, joint});
        sinks.push_back({false, kept_.at(id), node.bits});
      }
    }
    if (outputs.empty()) return;
    const auto is_leaf = [&](NodeId id) {
      return !IsRowByRow(graph_[id].op) || (group_of_[id] != &group && !(repeated_[id] && group.on_arrays));
    };
    StageOutline stage{group.rows, 0,
                       Begin(CutFragment(graph_, std::move(outputs), is_leaf, !group.on_arrays), std::move(sinks))};
    for (const NodeId leaf : stage.step.fragment.leaves) stage.step.leaves.push_back(LeafOf(leaf));
    for (std::uint64_t rows = group.rows; !reductions.empty() && rows > 1; rows = DivideRoundingUp(rows, 2)) {
      stage.tree.push_back(
          TreeLevel(reductions, static_cast<std::uint32_t>(stage.tree.size()), DivideRoundingUp(rows, 2)));
    }
    outline_.stages.push_back(std::move(stage));
  }

  // A step of a graph of its own, whose inputs are numbered by their place in `leaves`.
  StepOutline StepOf(const Graph& graph, std::vector<Fragment::Output> outputs, const std::vector<Leaf>& leaves,
                     std::vector<Sink> sinks) {
    StepOutline step =
        Begin(CutFragment(
                  graph, std::move(outputs), [&](NodeId id) { return graph[id].op == Op::kInput; }, true),
              std::move(sinks));
    for (const NodeId leaf : step.fragment.leaves) step.leaves.push_back(leaves.at(graph[leaf].detail));
    return step;
  }

  std::array<StepOutline, 2> TreeLevel(std::vector<Reduction>& reductions, std::uint32_t level,
                                       std::uint64_t rows_out) {
    Graph graph;
    std::vector<Leaf> leaves;
    std::array<std::vector<Fragment::Output>, 2> outputs;
    std::vector<Sink> sinks;
    for (Reduction& reduction : reductions) {
      const GraphNode& node = graph_[reduction.node];
      const auto read = [&](std::uint64_t first, int step) {
        Partial partial;
        for (const auto& [type, owner, from] : reduction.carried) {
          partial.push_back(graph.Input(static_cast<std::uint32_t>(leaves.size()), type, owner, std::nullopt,
                                        outline_.registers[from].bits));
          leaves.push_back({{{{Source::Kind::kRegister, from, owner}, 0, kEndless, first, step}}});
        }
        return level == 0 ? StartPartial(graph, node.op, partial[0]) : partial;
      };
      const Partial left = read(0, 2);
      const Partial both = Combine(graph, node.op, level, left, read(1, 2));
      const Partial alone = read(0, 1);
      reduction.carried.clear();
      for (std::size_t i = rows_out == 1 ? both.size() - 1 : 0; i < both.size(); ++i) {
        const bool joint = node.owner == Owner::kJoint;
        const RegisterId to =
            rows_out == 1 ? kept_.at(reduction.node) : NewRegister({graph[both[i]].bits, rows_out, joint, true});
        const std::uint32_t bits = outline_.registers[to].bits;
        reduction.carried.push_back({graph[both[i]].type, node.owner, to});
        outputs[0].push_back({both[i], bits, joint});
        outputs[1].push_back({alone[i], bits, joint});
        sinks.push_back({false, to, bits, kSecondAxis});
      }
    }
    return {StepOf(graph, std::move(outputs[0]), leaves, sinks), StepOf(graph, std::move(outputs[1]), leaves, sinks)};
  }

  void AddWavefront(NodeId id) {
    const GraphNode& node = graph_[id];
    Graph graph;
    std::vector<Leaf> leaves;
    std::vector<NodeId> inputs;
    for (const NodeId operand : node.operands) {
      const GraphNode& from = graph_[operand];
      inputs.push_back(
          graph.Input(static_cast<std::uint32_t>(leaves.size()), from.type, from.owner, std::nullopt, from.bits));
      leaves.push_back({LeafOf(operand).pieces, leaves.size() % 2 == 0 ? kRowAxis : kSecondAxis});
    }
    const auto [down, across] = EditCell(graph, inputs[0], inputs[1], inputs[2], inputs[3]);
    const bool joint = node.owner == Owner::kJoint;
    const std::vector<Sink> sinks = {{false, RegisterOf(node.operands[2]), 2, kRowAxis},
                                     {false, RegisterOf(node.operands[3]), 2, kSecondAxis}};
    outline_.stages.push_back({graph_[node.operands[0]].rows, node.rows,
                               StepOf(graph, {{down, 2, joint}, {across, 2, joint}}, leaves, sinks)});
  }

  void AddRouting(NodeId id) {
    const GraphNode& node = graph_[id];
    Routing routing{.owner = node.owner, .swaps = RegisterOf(id)};
    if (!node.operands.empty()) routing.keys = RegisterOf(node.operands[0]);
    outline_.stages.push_back({.rows = node.network.rows, .routing = routing});
  }

  void AddNetwork(NodeId id) {
    const GraphNode& node = graph_[id];
    const std::vector<Piece> rows = LeafOf(id).pieces;
    std::vector<Leaf> leaves = {{rows, kRowAxis}, {rows, kSecondAxis}};
    if (node.op == Op::kSwitchRows) leaves.push_back({LeafOf(node.operands[1]).pieces, kPairAxis});
    Graph graph;
    std::vector<NodeId> inputs;
    for (std::uint32_t index = 0; index < leaves.size(); ++index) {
      const Type type = index < 2 ? node.type : kBool;
      inputs.push_back(graph.Input(index, type, node.owner, std::nullopt, type.width));
    }
    const auto [low, high, swaps] = NetworkCell(graph, node, inputs);
    std::vector<Fragment::Output> outputs;
    std::vector<Sink> sinks;
    const auto keep = [&](NodeId value, NodeId array, Axis axis) {
      outputs.push_back({value, graph_[array].bits, node.owner == Owner::kJoint});
      sinks.push_back({false, RegisterOf(array), graph_[array].bits, axis});
    };
    if (low != inputs[0]) keep(low, id, kRowAxis);
    keep(high, id, kSecondAxis);
    if (wanted_swaps_.contains(id)) keep(swaps, wanted_swaps_.at(id), kPairAxis);
    StageOutline stage{.rows = node.rows,
                       .step = StepOf(graph, std::move(outputs), leaves, std::move(sinks)),
                       .layers = node.network.Layers()};
    Count(stage.layers.size());
    outline_.stages.push_back(std::move(stage));
  }

  Outline& outline_;
  const Graph& graph_;
  const std::vector<bool> repeated_;
  std::vector<const Group*> group_of_;
  std::map<NodeId, std::uint32_t> outputs_;
  std::map<NodeId, RegisterId> kept_;
  std::map<NodeId, NodeId> wanted_swaps_;  // By their network.
  std::set<std::string> keys_;
  std::uint64_t nodes_ = 0;
};

}  // namespace

Outline MakeOutline(Computation computation) {
  if (computation.OutputBytes() > kMaxValueBytes) {
    throw BadInput("the outputs would take {}, more than the limit of {}; split the job",
                   FormatSize(computation.OutputBytes()), FormatSize(kMaxValueBytes));
  }
  const auto source = std::make_shared<const Computation>(std::move(computation));
  Outline outline{source, HasTables(*source)
                              ? std::make_shared<const Computation>(ExpandTables(*source, OwnRows::kTrusted))
                              : source};
  const Outliner outliner(outline);
  return outline;
}

}  // namespace duet
