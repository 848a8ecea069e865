#include "engine/planner/binding.h"

#include <map>
#include <utility>

#include "engine/operators/map.h"
#include "engine/values/notations.h"

namespace duet {
namespace {

struct Reading {
  std::vector<Source*> sources;
  bool repeats = false;  // One of them takes a row more than once.
};

// By input.
std::map<std::uint32_t, Reading> ReadingsOfSecrets(const std::vector<SharedOperator>& operators) {
  std::map<std::uint32_t, Reading> readings;
  const auto note = [&](Piece& piece) {
    if (piece.source.kind != Source::Kind::kInput || piece.source.owner != Owner::kJoint) return;
    Reading& reading = readings[piece.source.index];
    reading.sources.push_back(&piece.source);
    reading.repeats = reading.repeats || (piece.step == 0 && piece.count > 1);
  };
  for (const SharedOperator& op : operators) {
    for (CircuitUse& use : op->circuits()) {
      for (Leaf& leaf : use.leaves) std::ranges::for_each(leaf.pieces, note);
    }
  }
  return readings;
}

SharedOperator CopyingOperator(PlanBuilder& builder, const Source& input, Type type, std::uint64_t rows,
                               RegisterId to) {
  Graph cell;
  const NodeId row = cell.Input(0, type, Owner::kJoint, rows, type.width);
  const auto leaf_of = [&](std::uint32_t /*input*/) { return Leaf{{{input, 0, rows, 0, 1}}}; };
  return std::make_shared<MapOperator>(rows, builder.UseOfCell(cell, {row}, leaf_of, {{to, type.width}}));
}

}  // namespace

NodeId WithCanonicalNans(Graph& graph, NodeId input) {
  const Type type = graph[input].type;
  return graph.Apply(Op::kSelect,
                     {graph.Apply(Op::kEqual, {input, input}), input, graph.Constant(type, ParseFloat("nan", type))});
}

Computation WithSecretsJoint(const Computation& computation) {
  const Graph& from = computation.graph;
  Computation bound = computation.WithoutGraph();
  std::vector<NodeId> routes;
  for (NodeId id = 0; id < from.nodes().size(); ++id) {
    if (from[id].op == Op::kRoute) routes.push_back(id);
  }
  const std::vector<bool> is_kept = Ancestors(from, routes);
  std::vector<NodeId> kept(is_kept.size());
  std::vector<NodeId> joint(is_kept.size());
  for (NodeId id = 0; id < kept.size(); ++id) {
    GraphNode node = from[id];
    if (is_kept[id] || node.owner == Owner::kPublic) joint[id] = kept[id] = bound.graph.Adopt(node, kept);
    if (node.owner == Owner::kPublic || node.op == Op::kRoute) continue;
    node.owner = Owner::kJoint;
    joint[id] = bound.graph.Adopt(node, joint);
    if (node.op == Op::kInput && node.type.is_float()) joint[id] = WithCanonicalNans(bound.graph, joint[id]);
  }
  for (const NodeId output : computation.outputs) bound.outputs.push_back(joint[output]);
  return bound;
}

void BindInputs(PlanBuilder& builder, const Computation& computation, std::vector<SharedOperator>& operators) {
  const Shape& shape = computation.shape;
  std::vector<SharedOperator> copies;
  for (const auto& [index, reading] : ReadingsOfSecrets(operators)) {
    const InputPort& port = computation.signature.inputs.at(index);
    Source source{Source::Kind::kInput, index, OwnerOf(port.owner)};
    if (port.type.width > 0 && (reading.repeats || reading.sources.size() > 1)) {
      const std::uint64_t rows = shape.is_array[index] ? shape.lengths[port.length].value() : 1;
      const RegisterId kept = builder.NewRegister({port.type.width, rows, Owner::kJoint, Representation::kSecretBits});
      copies.push_back(CopyingOperator(builder, source, port.type, rows, kept));
      source = {Source::Kind::kRegister, kept, Owner::kJoint};
    }
    for (Source* reader : reading.sources) *reader = source;
  }
  operators.insert(operators.begin(), copies.begin(), copies.end());
}

}  // namespace duet
