#include "engine/marks/outputs.h"

namespace duet {
namespace {

NodeId WithoutMask(NodeId value, std::size_t output, Computation& computation) {
  Graph& graph = computation.graph;
  const Type type = graph[value].type;
  const auto index = static_cast<std::uint32_t>(computation.signature.inputs.size() + output);
  const auto rows = graph[value].is_array ? std::optional(graph[value].rows) : std::nullopt;
  return graph.Apply(type.is_bool() ? Op::kXor : Op::kSubtract,
                     {value, graph.Input(index, type, Owner::kParty0, rows, type.width)});
}

}  // namespace

NodeId ZeroedIf(Graph& graph, NodeId condition, NodeId value) {
  const Type type = graph[value].type;
  if (type.is_field()) return graph.Apply(Op::kMultiply, {value, graph.Cast(graph.Apply(Op::kNot, {condition}), type)});
  return graph.Apply(Op::kSelect, {condition, graph.Constant(type, 0), value});
}

void AddOutputs(std::vector<MarkedValue> values, Computation& computation) {
  Graph& graph = computation.graph;
  std::vector<OutputPort>& ports = computation.signature.outputs;
  for (std::size_t i = 0, count = values.size(); i < count; ++i) {
    const MarkedValue value = values[i];
    if (value.marks.empty()) continue;
    graph.NoteStatement(value.statement);
    values[i].node = ZeroedIf(graph, value.marks.Any(graph), value.node);
    if (!value.reports_marks) continue;
    values.push_back({.node = value.marks.Number(graph), .statement = value.statement});
    ports.push_back({.name = ports[i].name + " (mark)",
                     .type = graph[values.back().node].type,
                     .audience = ports[i].audience,
                     .is_shared = ports[i].is_shared,
                     .mark_of = i});
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    graph.NoteStatement(values[i].statement);
    const bool is_masked = ports[i].is_shared && !computation.signature.is_opened;
    const NodeId value = is_masked ? WithoutMask(values[i].node, i, computation) : values[i].node;
    computation.outputs.push_back(graph.Copy(value, Owner::kJoint));
  }
}

}  // namespace duet
