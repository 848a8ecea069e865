#include "engine/planner/ring_widths.h"

#include <algorithm>
#include <array>
#include <span>

#include "engine/compiler/ring_circuit.h"
#include "engine/ir/bounds.h"

namespace duet {
namespace {

// The operands that have the same ring as the node's result. None if it is no such arithmetic.
std::span<const NodeId> OperandsInItsRing(const Graph& graph, const GraphNode& node) {
  constexpr std::array kOps = {Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kSelect, Op::kCast, Op::kSum};
  if (node.owner != Owner::kJoint || !FitsRing(node.type)) return {};
  if (IsPrefixSum(node.op)) return graph[node.operands[0]].operands;
  if (std::ranges::count(kOps, node.op) == 0 || !FitsRing(graph[node.operands.back()].type)) return {};
  return std::span(node.operands).subspan(node.op == Op::kSelect ? 1 : 0);
}

// By node: the width in which it is computed, if that is more than its type's.
std::vector<std::uint32_t> WiderRings(const Graph& graph, const std::vector<bool>& live) {
  const std::vector<Bounds> bounds = BoundsOfValues(graph);
  std::vector<std::uint32_t> wanted(graph.size());
  std::vector<std::uint32_t> wider(graph.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    const GraphNode& node = graph[id];
    const std::span operands = OperandsInItsRing(graph, node);
    if (!live[id] || operands.empty() || (wanted[id] == 0 && !GainsFromRings(graph, node))) continue;
    const auto exact = BoundsBeforeWrapping(graph, node, [&](NodeId read) { return bounds[read]; });
    if (wanted[id] > node.type.width && exact && exact->IsWithin(Bounds::Of(node.type))) wider[id] = wanted[id];
    for (const NodeId operand : operands) wanted[operand] = std::max({wanted[operand], wider[id], node.type.width});
  }
  return wider;
}

}  // namespace

bool FitsRing(Type type) { return type.is_integral() && type.width >= 2 && type.width <= kWidestRing; }

bool IsPrefixSum(Op op) { return ClassOf(op) == OpClass::kScan && InfoOf(op).step == Op::kAdd; }

bool GainsFromRings(const Graph& graph, const GraphNode& node) {
  const auto is_secret = [&](NodeId operand) { return graph[operand].owner != Owner::kPublic; };
  return node.op == Op::kSum || IsPrefixSum(node.op) ||
         (node.op == Op::kMultiply && std::ranges::all_of(node.operands, is_secret));
}

Computation WithRingsWidened(const Computation& computation) {
  const Graph& from = computation.graph;
  const std::vector<std::uint32_t> wider = WiderRings(from, Ancestors(from, computation.outputs));
  Computation widened = computation.WithoutGraph();
  Graph& to = widened.graph;
  std::vector<NodeId> wide(from.size());
  Rebuild(computation, widened, [&](NodeId id, std::span<const NodeId> places) {
    const GraphNode& node = from[id];
    const auto operand_as = [&](NodeId operand, Type type) {
      return to.Cast(wider[operand] > 0 ? wide[operand] : places[operand], type);
    };
    to.NoteStatement(node.statement);
    if (wider[id] == 0) {
      const bool reads_wide = node.op == Op::kCast && node.type.is_integer() && wider[node.operands[0]] > 0;
      return reads_wide ? Showable(to, operand_as(node.operands[0], node.type)) : to.Adopt(node, places);
    }
    const Type type{node.type.kind, wider[id]};
    std::vector<NodeId> operands;
    if (node.op == Op::kSelect) operands.push_back(places[node.operands[0]]);
    for (const NodeId operand : OperandsInItsRing(from, node)) operands.push_back(operand_as(operand, type));
    wide[id] = node.op == Op::kCast   ? operands[0]
               : node.op == Op::kSum  ? to.Reduce(node.op, operands[0])
               : IsPrefixSum(node.op) ? to.Scan(node.op, operands[0])
                                      : to.Apply(node.op, operands);
    return to.Cast(wide[id], node.type);
  });
  return widened;
}

}  // namespace duet
