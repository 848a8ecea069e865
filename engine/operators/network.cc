#include "engine/operators/network.h"

#include <utility>

#include "engine/ir/cells.h"
#include "engine/ir/printer.h"

namespace duet {

NetworkOperator::NetworkOperator(PlanBuilder& builder, NodeId id) : Operator({"network", builder.graph()[id].rows}) {
  const GraphNode& node = builder.graph()[id];
  const auto& attribute = node.Get<NetworkAttribute>();
  description_.work = fmt::format("{} ({})", InfoOf(node.op).name, NetworkText(attribute));
  layers_ = attribute.network.Layers();
  builder.Count(layers_.size());

  const Cell cell = NetworkCell(builder.graph(), node);
  const auto columns = static_cast<std::uint32_t>(attribute.columns.size());
  const auto axis_of = [&](std::uint32_t place) {
    return place < columns ? kRowAxis : place < 2 * columns ? kSecondAxis : kPairAxis;
  };
  std::vector<NodeId> outputs;
  std::vector<Sink> sinks;
  for (std::uint32_t place = 0; place < cell.outputs.size(); ++place) {
    const std::uint32_t result = place < 2 * columns ? place % columns : columns;
    const bool decides =
        result < columns && (result + attribute.keys >= columns || (node.op == Op::kCarryRows && result == 0));
    if (cell.graph[cell.outputs[place]].op == Op::kInput || !(decides || builder.IsWanted(id, result))) continue;
    const RegisterId to = builder.RegisterOf(id, result);
    outputs.push_back(cell.outputs[place]);
    sinks.push_back({to, builder.registers()[to].bits, axis_of(place)});
  }
  const auto leaf_of = [&](std::uint32_t place) {
    return builder.LeafOf(node.operands[place < 2 * columns ? place % columns : columns], axis_of(place));
  };
  circuits_.push_back(builder.UseOfCell(cell.graph, outputs, leaf_of, std::move(sinks)));
}

Sequence<Batch> NetworkOperator::Passes(std::uint64_t /*batch_rows*/) const {
  for (const Layer& layer : layers_)
    co_yield Batch{
        &circuits_[0].rows, layer.pairs, {layer.first, layer.first + layer.distance, 0, layer.before}, layer.stride};
}

}  // namespace duet
