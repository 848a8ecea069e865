#include "engine/operators/network.h"

#include <algorithm>
#include <utility>

#include "engine/ir/cells.h"
#include "engine/ir/printer.h"

namespace duet {
namespace {

// A shallow adder has several times the gates. For so many pairs, those take longer than a small adder's flights.
constexpr std::uint64_t kFewestPairsOnSmallAdders = 1 << 14;

bool IsLarge(const Layer& layer) { return layer.pairs >= kFewestPairsOnSmallAdders; }

}  // namespace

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
  // The layers of a scan halve, so a few have nearly all the gates, and the others nearly all the flights.
  if (node.op == Op::kCombineRows && circuits_[0].fragment.has_families && std::ranges::any_of(layers_, IsLarge)) {
    if (!std::ranges::all_of(layers_, IsLarge)) circuits_.push_back(circuits_[0]);
    builder.KeepSmall(circuits_.back());
  }
}

Sequence<Batch> NetworkOperator::Passes(std::uint64_t /*batch_rows*/) const {
  for (const Layer& layer : layers_) {
    const CircuitUse& use = IsLarge(layer) ? circuits_.back() : circuits_.front();
    co_yield Batch{&use.rows, layer.pairs, {layer.first, layer.first + layer.distance, 0, layer.before}, layer.stride};
  }
}

}  // namespace duet
