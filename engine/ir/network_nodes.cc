#include "engine/ir/network_nodes.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace duet {

std::vector<NodeId> AddNetwork(Graph& graph, Op op, NetworkAttribute attribute, const std::vector<NodeId>& columns,
                               std::optional<NodeId> by_pair) {
  const RowNetwork network = attribute.network;
  while (attribute.columns.size() < columns.size())
    attribute.columns.push_back(fmt::format("column {}", attribute.columns.size() + 1));
  Owner owner = by_pair ? graph[*by_pair].owner : Owner::kPublic;
  for (const NodeId column : columns) owner = owner | graph[column].owner;
  GraphNode node{.op = op, .is_array = true, .rows = network.rows, .attribute = std::move(attribute)};
  for (const NodeId column : columns) {
    const NodeId copy = node.operands.emplace_back(graph.Copy(column, owner));
    node.results.push_back({graph[copy].type, graph[copy].bits, network.rows});
  }
  // A network reads whole registers, and so no view.
  if (by_pair)
    node.operands.push_back(graph[*by_pair].op == Op::kView ? graph.Copy(*by_pair, graph[*by_pair].owner) : *by_pair);
  // More swaps than an array can hold matter only if they are followed, and whoever follows them refuses that.
  if (RecordsSwaps(op)) node.results.push_back({kBool, 1, std::min(network.Pairs(), kMaxRows)});
  return graph.AppendWithResults(std::move(node));
}

RunScanner::RunScanner(Graph& graph, NodeId starts) : graph_(graph), starts_{Showable(graph, starts)} {
  for (std::uint64_t blocks = graph[starts].rows / 2; blocks >= 2; blocks /= 2) {
    const auto half = [&](std::uint64_t first) {
      return graph.Array(kBool, {{.node = starts_.back(), .first = first, .count = blocks, .step = 2}});
    };
    const NodeId earlier = half(0);
    starts_.push_back(graph.Apply(Op::kOr, {earlier, half(1)}));
  }
}

// The higher row of a pair has so far combined one block, which is as long as the pair's distance.
std::vector<NodeId> RunScanner::Run(const std::vector<CombinedColumn>& columns, std::uint32_t first_layer,
                                    std::uint32_t layers) {
  NetworkAttribute attribute{RowNetwork{RowNetwork::Kind::kScanner, graph_[starts_[0]].rows}.Part(first_layer, layers)};
  std::vector<ViewPiece> stays;
  for (const Layer& layer : attribute.network.Layers()) {
    stays.push_back({.node = starts_.at(std::countr_zero(layer.distance)),
                     .first = (layer.first + 1) / layer.distance,
                     .count = layer.pairs,
                     .step = 2});
  }
  std::vector<NodeId> values;
  for (const auto& [column, combination] : columns) {
    values.push_back(column);
    attribute.combinations.push_back(combination);
  }
  if (stays.empty()) return values;
  return AddNetwork(graph_, Op::kCombineRows, std::move(attribute), values, graph_.Array(kBool, stays));
}

}  // namespace duet
