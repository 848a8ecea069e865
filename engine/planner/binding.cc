#include "engine/planner/binding.h"

#include <map>
#include <utility>

#include "engine/values/notations.h"
#include "engine/planner/tables.h"
#include "engine/ir/wraps.h"

namespace duet {
namespace {

struct Reading {
  std::vector<Source*> sources;
  bool repeats = false;  // One of them takes a row more than once.
};

// A NaN's payload would show which of two equal values came through arithmetic.
NodeId WithCanonicalNans(Graph& graph, NodeId input) {
  const Type type = graph[input].type;
  return graph.Apply(Op::kSelect,
                     {graph.Apply(Op::kEqual, {input, input}), input, graph.Constant(type, ParseFloat("nan", type))});
}

// Takes every value that one party would work out alone for a joint one, inputs included. What a route comes from is
// also kept as it was, for that route alone.
Computation WithSecretsJoint(Computation computation) {
  const Graph from = std::exchange(computation.graph, {});
  std::vector<NodeId> routes;
  for (NodeId id = 0; id < from.nodes().size(); ++id) {
    if (from[id].op == Op::kRoute) routes.push_back(id);
  }
  const std::vector<bool> is_kept = Ancestors(from, routes);
  std::vector<NodeId> kept(is_kept.size());
  std::vector<NodeId> joint(is_kept.size());
  for (NodeId id = 0; id < kept.size(); ++id) {
    GraphNode node = from[id];
    if (is_kept[id] || node.owner == Owner::kPublic) joint[id] = kept[id] = computation.graph.Adopt(node, kept);
    if (node.owner == Owner::kPublic || node.op == Op::kRoute) continue;
    node.owner = Owner::kJoint;
    joint[id] = computation.graph.Adopt(node, joint);
    if (node.op == Op::kInput && node.type.is_float()) joint[id] = WithCanonicalNans(computation.graph, joint[id]);
  }
  for (NodeId& output : computation.outputs) output = joint[output];
  return computation;
}

// By input.
std::map<std::uint32_t, Reading> ReadingsOfSecrets(Outline& outline) {
  std::map<std::uint32_t, Reading> readings;
  for (StageOutline& stage : outline.stages) {
    for (Leaf& leaf : stage.step.leaves) {
      for (Piece& piece : leaf.pieces) {
        if (piece.source.kind != Source::Kind::kInput || piece.source.owner != Owner::kJoint) continue;
        Reading& reading = readings[piece.source.index];
        reading.sources.push_back(&piece.source);
        reading.repeats = reading.repeats || (piece.step == 0 && piece.count > 1);
      }
    }
  }
  return readings;
}

StageOutline CopyingStage(const Source& input, Type type, std::uint64_t rows, RegisterId to) {
  Graph graph;
  const NodeId leaf = graph.Input(0, type, Owner::kJoint, rows, type.width);
  return {.rows = rows,
          .step = {.fragment = CutFragment(
                       graph, {{leaf, type.width, true}}, [](NodeId /*id*/) { return true; }, true),
                   .leaves = {{{{input, 0, rows, 0, 1}}}},
                   .sinks = {{false, to, type.width}}}};
}

}  // namespace

Outline BindInputs(const Outline& outline) {
  Outline bound = MakeOutline(WithSecretsJoint(ExpandTables(*outline.source, OwnRows::kVerified)));
  const Shape& shape = bound.computation->shape;
  std::vector<StageOutline> stages;
  for (const auto& [index, reading] : ReadingsOfSecrets(bound)) {
    const InputPort& port = bound.computation->signature.inputs.at(index);
    Source source{Source::Kind::kInput, index, OwnerOf(port.owner)};
    if (port.type.width > 0 && (reading.repeats || reading.sources.size() > 1)) {
      const std::uint64_t rows = shape.is_array[index] ? shape.lengths[port.length].value() : 1;
      const auto kept = static_cast<RegisterId>(bound.registers.size());
      bound.registers.push_back({port.type.width, rows, true});
      stages.push_back(CopyingStage(source, port.type, rows, kept));
      source = {Source::Kind::kRegister, kept, Owner::kJoint};
    }
    for (Source* reader : reading.sources) *reader = source;
  }
  bound.stages.insert(bound.stages.begin(), std::move_iterator(stages.begin()), std::move_iterator(stages.end()));
  return bound;
}

}  // namespace duet
