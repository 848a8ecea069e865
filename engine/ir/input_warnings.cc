#include "engine/ir/input_warnings.h"

#include <algorithm>
#include <set>

#include "engine/values/text_hash.h"

namespace duet {
namespace {

// The inputs whose text is, or may become, a key of a lookup.
std::set<std::uint32_t> TextKeyInputs(const Graph& graph) {
  std::set<std::uint32_t> inputs;
  std::vector<bool> is_key(graph.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    const GraphNode& node = graph[id];
    if (node.op == Op::kLookup) is_key[node.operands[0]] = is_key[node.operands[1]] = true;
    if (!is_key[id] || !node.type.is_text()) continue;
    if (node.op == Op::kInput) inputs.insert(node.input());
    ForEachRead(node, [&](NodeId read) { is_key[read] = true; });
  }
  return inputs;
}

}  // namespace

std::vector<std::string> InputWarnings(const Computation& sketch, const Values& inputs) {
  std::vector<std::string> warnings;
  const TextHash empty = HashText("", false);
  for (const std::uint32_t index : TextKeyInputs(sketch.graph)) {
    const std::optional<Column>& keys = inputs[index];
    std::uint64_t rows = 0;
    for (Bytes rest = keys ? keys->bytes() : Bytes(); !rest.empty(); rest = rest.subspan(empty.size()))
      rows += std::ranges::equal(rest.first(empty.size()), empty) ? 1 : 0;
    if (rows == 0) continue;
    warnings.push_back(fmt::format("the key {} is empty in {} row{}, and an empty key matches every other empty key",
                                   sketch.signature.NameOf(sketch.signature.inputs[index]), rows,
                                   rows == 1 ? "" : "s"));
  }
  return warnings;
}

}  // namespace duet
