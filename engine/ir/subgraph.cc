#include "engine/ir/subgraph.h"

#include <map>
#include <utility>

namespace duet {

Subgraph Cut(const Graph& graph, std::span<const NodeId> roots, const std::function<bool(NodeId)>& is_leaf) {
  const auto stops = [&](NodeId id) { return graph[id].op != Op::kConstant && is_leaf(id); };
  std::map<NodeId, NodeId> places;
  for (std::vector unseen(roots.begin(), roots.end()); !unseen.empty();) {
    const NodeId id = unseen.back();
    unseen.pop_back();
    if (places.try_emplace(id).second && !stops(id))
      ForEachRead(graph[id], [&](NodeId read) { unseen.push_back(read); });
  }

  Subgraph part;
  std::vector<GraphNode> nodes;
  nodes.reserve(places.size());
  for (auto& [id, place] : places) {
    place = static_cast<NodeId>(nodes.size());
    const GraphNode& node = graph[id];
    if (!stops(id)) {
      ForEachRead(nodes.emplace_back(node), [&](NodeId& read) { read = places.at(read); });
      continue;
    }
    nodes.push_back({.op = Op::kInput,
                     .type = node.type,
                     .bits = node.bits,
                     .owner = node.owner,
                     .is_array = node.is_array,
                     .rows = node.rows,
                     .attribute = InputAttribute{static_cast<std::uint32_t>(part.leaves.size())},
                     .results = node.results});
    part.leaves.push_back(id);
  }
  part.graph = Graph(std::move(nodes));
  for (const NodeId root : roots) part.roots.push_back(places.at(root));
  return part;
}

}  // namespace duet
