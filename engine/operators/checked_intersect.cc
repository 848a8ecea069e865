#include "engine/operators/checked_intersect.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/ir/interpreter.h"
#include "engine/ir/printer.h"
#include "engine/operators/match.h"
#include "engine/sets/checked_intersection.h"

namespace duet {
namespace {

Subgraph OwnWorkFor(const Graph& graph, std::span<const NodeId> roots) {
  return Cut(graph, roots, [&](NodeId id) { return graph[id].op == Op::kInput || IsReceived(graph, graph[id]); });
}

std::uint64_t MemoryOfOwnWork(const Subgraph& part) { return InterpreterMemory(part.graph, {.whole = part.roots}); }

}  // namespace

CheckedIntersectOperator::CheckedIntersectOperator(std::shared_ptr<const Computation> computation, Party querier)
    : Operator({.name = "checked intersect", .rows = 0, .work = "no keys to compare"}),
      computation_(std::move(computation)),
      querier_(querier) {
  const Graph& graph = computation_->graph;
  std::vector<NodeId> values;
  values.reserve(computation_->outputs.size());
  for (const NodeId output : computation_->outputs) values.push_back(graph[output].operands[0]);
  outputs_ = OwnWorkFor(graph, values);
  scratch_bytes_ = MemoryOfOwnWork(outputs_) + computation_->OutputBytes();

  const auto node = std::ranges::find(graph.nodes(), Op::kIntersect, &GraphNode::op);
  if (node == graph.nodes().end()) return;
  const std::span operands = node->operands;
  const Sets& sets = sets_.emplace(Sets{.shape = ShapeOfSets(graph, *node),
                                        .keys = OwnWorkFor(graph, operands.first(1)),
                                        .table_keys = OwnWorkFor(graph, operands.last(1))});
  const SetPrice price = PriceOfCheckedIntersection(sets.shape);
  scratch_bytes_ = std::max({scratch_bytes_ + sets.shape.keys, MemoryOfOwnWork(sets.keys) + price.querier_memory,
                             MemoryOfOwnWork(sets.table_keys) + price.table_memory});
  description_.rows = sets.shape.keys;
  description_.work =
      fmt::format("{} against {}", Counted(sets.shape.keys, "key"), Counted(sets.shape.table_rows, "row"));
  NoteLineOf(*node);
}

void CheckedIntersectOperator::AddToHash(Hasher& hasher) const { hasher.Add(IndexOf(querier_)).Add(Listing()); }

std::string CheckedIntersectOperator::Listing() const {
  std::string text;
  for (NodeId id = 0; const GraphNode& node : computation_->graph.nodes())
    text += fmt::format("%{} = {}\n", id++, NodeText(node));
  return text;
}

void CheckedIntersectOperator::PriceMessages(Party party, Cost& cost) const {
  if (sets_) AddSetPrice(PriceOfCheckedIntersection(sets_->shape), party == querier_, cost, VoleChecks::kChecked);
}

std::vector<SharedRows> CheckedIntersectOperator::WorkOut(const Subgraph& part, ClearRegisters& clear,
                                                          const SharedRows& found) const {
  std::optional<Column> random;
  const auto leaf = [&](std::uint32_t index) -> SharedRows {
    const GraphNode& node = computation_->graph[part.leaves.at(index)];
    if (node.op != Op::kInput) return found;
    if (node.input() < computation_->signature.inputs.size())
      return clear.Find({.kind = Source::Kind::kInput, .index = node.input(), .owner = node.owner});
    random.emplace(node.type, Format{}, false, 1).Randomise();
    return Shared(ClearRows::Borrowed(*random).Writable());
  };
  return Interpret(part.graph, {.whole = part.roots}, Timing::kSeen, leaf, clear.tick()).whole;
}

void CheckedIntersectOperator::RunMessages(const Exchange& exchange) const {
  const Context& context = exchange.context;
  const SetSession session = SessionOfSets(exchange, 0);
  exchange.outputs.resize(computation_->outputs.size());
  if (context.party != querier_) {
    if (!sets_) return;
    return CheckedIntersectAsTable(session, sets_->shape, *WorkOut(sets_->table_keys, exchange.clear)[0],
                                   [&] { ReleaseTags(context); });
  }
  SharedRows found;
  if (sets_) {
    found = CheckedIntersectAsQuerier(session, sets_->shape, *WorkOut(sets_->keys, exchange.clear)[0]);
  }
  context.supply.task_keys().guard.RequireKeys();  // The peer may have been caught on another lane.
  for (std::size_t i = 0; const SharedRows& rows : WorkOut(outputs_, exchange.clear, found)) {
    const OutputPort& port = computation_->signature.outputs[i];
    exchange.outputs[i] =
        rows->ToColumn(port.type, port.format, computation_->graph[computation_->outputs[i]].is_array);
    ++i;
  }
}

}  // namespace duet
