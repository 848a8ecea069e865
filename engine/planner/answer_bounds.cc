#include "engine/planner/answer_bounds.h"

#include "engine/ir/leak_bound.h"

namespace duet {

bool AdmitsExtraAnswers(const AnswerBounds& bounds, const Computation& source, NodeId lookup, Party querier,
                        std::uint64_t extra, std::uint64_t earlier) {
  const auto& [rows, lengths, bits] = bounds.at(IndexOf(querier));
  const Graph& graph = source.graph;
  if (rows && graph[lookup].rows + extra > *rows) return false;
  if (bits && LeakBoundBits(source, querier) + earlier + extra > *bits) return false;
  const std::vector<bool> makes_keys =
      Ancestors(graph, std::span(graph[lookup].operands).first(graph[lookup].Get<LookupAttribute>().keys));
  for (NodeId id = 0; id < makes_keys.size(); ++id) {
    const GraphNode& node = graph[id];
    if (!makes_keys[id] || node.op != Op::kInput || !node.is_array || node.owner != OwnerOf(querier)) continue;
    const auto most = lengths.find(source.signature.inputs.at(node.input()).length);
    if (most != lengths.end() && node.rows + extra > most->second) return false;
  }
  return true;
}

std::uint64_t DeclaredKeys(const Computation& planned, Party querier) {
  std::uint64_t keys = 0;
  for (const GraphNode& node : planned.graph.nodes()) {
    if (node.op == Op::kIntersect && node.results[0].owner == OwnerOf(querier)) keys += node.rows;
  }
  return keys;
}

}  // namespace duet
