#include "engine/compiler/fragment.h"
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/crypto/hash.h"
#include "engine/ir/gates.h"
#include "engine/ir/printer.h"
#include "engine/ir/subgraph.h"

namespace duet {
namespace {

std::string KeyOf(const Fragment& fragment) {
  std::string text;
  for (const GraphNode& node : fragment.nodes) {
    text += NodeText(node);
    if (node.op == Op::kInput) text += fmt::format(" {} {}", static_cast<int>(node.owner), node.is_array);
    text += '\n';
  }
  for (const Fragment::Output& output : fragment.outputs)
    text += fmt::format("{} {} {}\n", output.node, output.bits, static_cast<int>(output.form));
  return ToHex(Hasher("duet fragment").Add(text).Finish());
}

// A view of additive shares may show values that one side has whole, whose XOR shares are additive ones too.
std::uint32_t BitsOutsideWords(const Graph& graph, const GraphNode& ring_leaf) {
  std::uint32_t bits = 0;
  for (const ViewPiece& piece : ring_leaf.pieces()) {
    if (!graph[piece.node].type.is_ring()) bits = std::max(bits, graph[piece.node].bits);
  }
  return bits;
}

}  // namespace

Fragment CutFragment(const Graph& graph, std::vector<Fragment::Output> outputs,
                     const std::function<bool(NodeId)>& is_leaf, bool one_row) {
  std::vector<NodeId> roots;
  roots.reserve(outputs.size());
  for (const Fragment::Output& output : outputs) roots.push_back(output.node);
  Subgraph part = Cut(graph, roots, is_leaf);
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].node = part.roots[i];

  Fragment fragment{
      .nodes = std::move(part.graph).TakeNodes(), .leaves = std::move(part.leaves), .outputs = std::move(outputs)};
  for (GraphNode& node : fragment.nodes) {
    if (node.op == Op::kInput) node.is_array = node.is_array || one_row;
    if (node.op == Op::kInput && node.type.is_ring())
      node.bits = BitsOutsideWords(graph, graph[fragment.leaves[node.input()]]);
    fragment.estimated_gates += EstimateGates(fragment.nodes, node);
    fragment.has_families = fragment.has_families || IsOnFloats(fragment.nodes, node) ||
                            (IsRowByRow(node.op) && InfoOf(node.op).gates == Gates::kBlocks);
  }
  fragment.key = KeyOf(fragment);
  return fragment;
}

std::string SummaryOf(std::span<const GraphNode> nodes) {
  std::vector<std::string_view> names;
  for (const GraphNode& node : nodes) {
    const OpInfo& info = InfoOf(node.op);
    const bool only_moves = info.op_class == OpClass::kLeaf || info.op_class == OpClass::kView ||
                            info.op_class == OpClass::kResult ||
                            (info.gates == Gates::kNone && !IsOnFloats(nodes, node));
    if (!only_moves && std::ranges::count(names, info.name) == 0) names.push_back(info.name);
  }
  return names.empty() ? "copy" : fmt::to_string(fmt::join(names, ", "));
}

}  // namespace duet
