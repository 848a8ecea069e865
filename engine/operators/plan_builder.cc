#include "engine/operators/plan_builder.h"

#include "engine/ir/gates.h"

namespace duet {
namespace {

// Of all the operators together, equal ones included.
constexpr std::uint64_t kMaxPlanNodes = kRebuiltGraphFactor * kMaxNodes;

}  // namespace

PlanBuilder::PlanBuilder(const Computation& computation) : graph_(computation.graph) {
  for (const NodeId id : computation.outputs)
    outputs_[id] = NewRegister({graph_[id].bits, graph_[id].rows, Owner::kJoint, Representation::kShares});
}

RegisterId PlanBuilder::NewRegister(const Register& wanted) {
  registers_.push_back(wanted);
  return static_cast<RegisterId>(registers_.size() - 1);
}

PlanBuilder::Result PlanBuilder::HomeOf(NodeId id, std::uint32_t result) const {
  const GraphNode& node = graph_[id];
  if (node.owner != Owner::kJoint && !IsReceived(graph_, node)) return {id, 0};
  if (node.op == Op::kResult) return HomeOf(node.operands[0], node.Get<ResultAttribute>().index);
  // These work in place.
  if (node.op == Op::kWavefront) return {node.operands.back(), 0};
  if (IsNetwork(node.op) && result < node.Get<NetworkAttribute>().columns.size()) return {node.operands[result], 0};
  return {id, result};
}

RegisterId PlanBuilder::RegisterOf(NodeId id, std::uint32_t result) {
  const auto [found, is_new] = wanted_.try_emplace(HomeOf(id, result));
  if (!is_new) return found->second;
  const auto [home, index] = found->first;
  const GraphNode& node = graph_[home];
  Register made{node.bits, node.rows, node.owner,
                node.type.is_ring() ? Representation::kRingWords : Representation::kSecretBits};
  if (node.owner != Owner::kJoint) {
    made.bits = node.type.width;
    made.representation = node.op == Op::kRoute ? Representation::kPackedBits : Representation::kWords;
    in_the_clear_[static_cast<RegisterId>(registers_.size())] = home;
  } else if (!node.results.empty() && !IsRowByRow(node.op)) {
    made.bits = node.results.at(index).bits;
    made.rows = node.results.at(index).rows;
    if (ClassOf(node.op) == OpClass::kMessages) {
      made.owner = node.results.at(index).owner;
      made.representation = Representation::kWords;
    }
  }
  return found->second = NewRegister(made);
}

RegisterId PlanBuilder::WordsOf(NodeId id) {
  const RegisterId wanted = RegisterOf(id);
  if (graph_[id].owner == Owner::kJoint) registers_[wanted].representation = Representation::kShares;
  return wanted;
}

std::optional<RegisterId> PlanBuilder::OutputOf(NodeId id) const {
  const auto found = outputs_.find(id);
  return found != outputs_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<NodeId> PlanBuilder::NodeInTheClear(RegisterId id) const {
  const auto found = in_the_clear_.find(id);
  return found != in_the_clear_.end() ? std::optional(found->second) : std::nullopt;
}

Source PlanBuilder::SourceOf(NodeId id) {
  const GraphNode& node = graph_[id];
  if (node.op == Op::kInput) return {Source::Kind::kInput, node.input(), node.owner};
  if (node.op == Op::kConstant) return {Source::Kind::kConstant, id, node.owner};
  if (node.op == Op::kIota) return {Source::Kind::kIota, 0, node.owner};
  return {Source::Kind::kRegister, RegisterOf(id), node.owner};
}

Leaf PlanBuilder::LeafOf(NodeId id, Axis axis) {
  const GraphNode& node = graph_[id];
  if (node.type.is_ring() && !node.is_array) {  // A tape runs for each row, so it reads a single value for each.
    const ViewPiece row = node.op == Op::kView ? node.pieces()[0] : ViewPiece{.node = id};
    return {{{SourceOf(row.node), 0, kMaxRows, row.first, 0}}, axis};
  }
  if (node.op != Op::kView) return {{{SourceOf(id), 0, node.rows, 0, 1}}, axis};
  Leaf leaf{.axis = axis};
  for (const ViewPiece& piece : node.pieces()) {
    leaf.pieces.push_back({SourceOf(piece.node), piece.start, piece.count, piece.first, piece.step});
    if (node.Get<ViewAttribute>().is_held) leaf.pieces.back().source.owner = node.owner;
  }
  Count(leaf.pieces.size());
  return leaf;
}

CircuitUse PlanBuilder::Use(Fragment fragment, const std::function<Leaf(NodeId)>& leaf_of, std::vector<Sink> sinks) {
  Count(fragment.nodes.size());
  if (keys_.insert(fragment.key).second) estimated_gates_ += fragment.estimated_gates;
  CheckGatesOfJob(estimated_gates_);
  CircuitUse use{.fragment = std::move(fragment), .sinks = std::move(sinks)};
  for (const NodeId leaf : use.fragment.leaves) use.leaves.push_back(leaf_of(leaf));
  return use;
}

CircuitUse PlanBuilder::UseOfCell(const Graph& cell, const std::vector<NodeId>& outputs,
                                  const std::function<Leaf(std::uint32_t)>& leaf_of, std::vector<Sink> sinks) {
  std::vector<Fragment::Output> wanted;
  wanted.reserve(outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) wanted.push_back({outputs[i], sinks[i].bits});
  Fragment fragment = CutFragment(cell, std::move(wanted), [&](NodeId id) { return cell[id].op == Op::kInput; }, true);
  return Use(std::move(fragment), [&](NodeId id) { return leaf_of(cell[id].input()); }, std::move(sinks));
}

void PlanBuilder::Count(std::uint64_t nodes) {
  nodes_ += nodes;
  if (nodes_ > kMaxPlanNodes)
    throw BadInput(
        "the job's stages have more than the limit of {} operations; work on whole arrays rather than in loops",
        kMaxPlanNodes);
}

}  // namespace duet
