#include "engine/compiler/fragment.h"

#include <map>
#include <utility>

#include "engine/base/text.h"
#include "engine/crypto/hash.h"
#include "engine/ir/gates.h"

namespace duet {
namespace {

std::string KeyOf(const Fragment& fragment) {
  Hasher hasher("duet fragment");
  std::vector<std::uint32_t> facts;
  for (const GraphNode& node : fragment.nodes) {
    const bool is_leaf = node.op == Op::kInput;
    facts.insert(facts.end(),
                 {static_cast<std::uint32_t>(node.op), static_cast<std::uint32_t>(node.type.kind), node.type.width,
                  node.bits, is_leaf ? static_cast<std::uint32_t>(node.owner) : 0, is_leaf && node.is_array ? 1U : 0U,
                  node.detail, static_cast<std::uint32_t>(node.operands.size())});
    facts.insert(facts.end(), node.operands.begin(), node.operands.end());
    if (node.op == Op::kConstant) hasher.Add(node.number.get_str(16));
    if (node.circuit) hasher.Add(node.circuit->digest);
  }
  hasher.Add(AsBytes(std::exchange(facts, {})));
  for (const Fragment::Output& output : fragment.outputs)
    facts.insert(facts.end(), {output.node, output.bits, output.joint ? 1U : 0U});
  return ToHex(hasher.Add(AsBytes(facts)).Finish());
}

}  // namespace

Fragment CutFragment(const Graph& graph, std::vector<Fragment::Output> outputs,
                     const std::function<bool(NodeId)>& is_leaf, bool one_row) {
  const auto stops = [&](NodeId id) { return graph[id].op != Op::kConstant && is_leaf(id); };
  std::map<NodeId, NodeId> places;
  std::vector<NodeId> unseen;
  unseen.reserve(outputs.size());
  for (const Fragment::Output& output : outputs) unseen.push_back(output.node);
  while (!unseen.empty()) {
    const NodeId id = unseen.back();
    unseen.pop_back();
    if (places.try_emplace(id).second && !stops(id))
      unseen.insert(unseen.end(), graph[id].operands.begin(), graph[id].operands.end());
  }

  Fragment fragment{.outputs = std::move(outputs)};
  for (auto& [id, place] : places) {
    place = static_cast<NodeId>(fragment.nodes.size());
    const GraphNode& node = graph[id];
    if (stops(id)) {
      fragment.nodes.push_back({.op = Op::kInput,
                                .type = node.type,
                                .bits = node.bits,
                                .owner = node.owner,
                                .is_array = node.is_array || one_row,
                                .detail = static_cast<std::uint32_t>(fragment.leaves.size())});
      fragment.leaves.push_back(id);
    } else {
      for (NodeId& operand : fragment.nodes.emplace_back(node).operands) operand = places.at(operand);
    }
    fragment.estimated_gates += EstimateGates(fragment.nodes, fragment.nodes.back());
    const Op op = fragment.nodes.back().op;
    fragment.has_families = fragment.has_families || (op >= Op::kAdd && op != Op::kSelect && op != Op::kCall) ||
                            IsOnFloats(fragment.nodes, fragment.nodes.back());
  }
  for (Fragment::Output& output : fragment.outputs) output.node = places.at(output.node);
  fragment.key = KeyOf(fragment);
  return fragment;
}

}  // namespace duet
