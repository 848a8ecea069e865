#include "engine/operators/network.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "engine/ir/cells.h"
#include "engine/ir/printer.h"

namespace duet {
namespace {

// A shallow adder has several times the gates. For so many pairs, those take longer than a small adder's flights.
constexpr std::uint64_t kFewestPairsOnSmallAdders = 1 << 14;
// The layers that have less than one pair for so many rows have together under a hundredth of a scan's pairs.
constexpr std::uint64_t kRowsForAPairOnShallowAdders = 256;

// The layers of a scan halve, so a few have nearly all the gates, and the others nearly all the flights.
std::optional<Family> FamilyOfScan(const Layer& layer, std::uint64_t rows) {
  if (layer.pairs >= kFewestPairsOnSmallAdders) return Family::kSize;
  return layer.pairs * kRowsForAPairOnShallowAdders < rows ? std::optional(Family::kDepth) : std::nullopt;
}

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
  const CircuitUse use = builder.UseOfCell(cell.graph, outputs, leaf_of, std::move(sinks));
  const bool is_scan = node.op == Op::kCombineRows && use.fragment.has_families;
  std::map<std::optional<Family>, std::size_t> places;
  for (const Layer& layer : layers_) {
    const std::optional<Family> family = is_scan ? FamilyOfScan(layer, node.rows) : std::nullopt;
    circuit_of_layer_.push_back(places.try_emplace(family, places.size()).first->second);
  }
  circuits_.assign(std::max<std::size_t>(places.size(), 1), use);
  for (const auto& [family, place] : places) {
    if (family) builder.Prefer(circuits_[place], *family);
  }
}

Sequence<Batch> NetworkOperator::Passes(std::uint64_t /*batch_rows*/) const {
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    const Layer& layer = layers_[i];
    const Step* const step = &circuits_[circuit_of_layer_[i]].rows;
    co_yield Batch{step, layer.pairs, {layer.first, layer.first + layer.distance, 0, layer.before}, layer.stride};
  }
}

}  // namespace duet
