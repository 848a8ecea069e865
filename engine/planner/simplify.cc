#include "engine/planner/simplify.h"

#include <string>
#include <unordered_map>
#include <utility>

#include "engine/ir/printer.h"

namespace duet {
namespace {

// A copy is what a network works on in place, and each route draws its own order.
bool MayBeShared(const GraphNode& node) {
  const OpClass op_class = ClassOf(node.op);
  return node.owner != Owner::kJoint && node.op != Op::kCopy &&
         (op_class == OpClass::kLeaf || op_class == OpClass::kView || op_class == OpClass::kRowByRow ||
          op_class == OpClass::kReduction);
}

}  // namespace

Computation Simplify(const Computation& computation) {
  Computation simple = computation.WithoutGraph();
  std::unordered_map<std::string, NodeId> made;
  Rebuild(computation, simple, [&](NodeId id, std::span<const NodeId> places) {
    GraphNode node = computation.graph[id];
    ForEachRead(node, [&](NodeId& read) { read = places[read]; });
    if (!MayBeShared(node)) return simple.graph.Append(std::move(node));
    const auto [found, is_new] = made.try_emplace(
        fmt::format("{} {} {} {}", NodeText(node), static_cast<int>(node.owner), node.is_array, node.rows));
    return is_new ? found->second = simple.graph.Append(std::move(node)) : found->second;
  });
  return simple;
}

}  // namespace duet
