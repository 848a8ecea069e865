#include "engine/operators/local.h"

#include <algorithm>
#include <utility>

#include "engine/ir/printer.h"
#include "engine/ir/subgraph.h"

namespace duet {
namespace {

// No register counts what a window is computed from, so a value is streamed only if that is next to nothing.
constexpr std::uint64_t kMostBytesHeldForWindows = 4 * kKiB;

}  // namespace

LocalOperator::LocalOperator(PlanBuilder& builder, Owner owner, const Roots& roots,
                             const std::function<bool(NodeId)>& is_leaf)
    : Operator({.name = "local", .rows = 1, .owner = owner}) {
  const Graph& graph = builder.graph();
  std::vector<NodeId> all = roots.whole;
  all.insert(all.end(), roots.streamed.begin(), roots.streamed.end());
  Subgraph part = Cut(graph, all, [&](NodeId id) { return graph[id].op == Op::kInput || is_leaf(id); });
  graph_ = std::move(part.graph);
  builder.Count(graph_.size() / 2);  // Halved, since several operators may each have a copy of a view or a constant.
  for (const NodeId leaf : part.leaves) {
    const Source& source = inputs_.emplace_back(builder.SourceOf(leaf));
    if (source.kind == Source::Kind::kRegister) reads_.push_back(source.index);
  }
  const auto first_streamed = part.roots.begin() + std::ssize(roots.whole);
  roots_ = {{part.roots.begin(), first_streamed}, {first_streamed, part.roots.end()}};
  if (!roots_.streamed.empty() && BytesHeldForWindows() > kMostBytesHeldForWindows) roots_ = {.whole = part.roots};
  for (const NodeId root : all) {
    if (writes_.size() >= roots_.whole.size())
      builder.registers()[builder.RegisterOf(root)].representation = Representation::kStreamedWords;
    writes_.push_back(builder.RegisterOf(root));
  }
  scratch_bytes_ = InterpreterMemory(graph_, roots_);
  description_.work = SummaryOf(graph_.nodes());
  for (const GraphNode& node : graph_.nodes()) {
    // The operator's rows are those of its largest computed array. The other nodes may be a permuter's many swaps.
    if (node.op == Op::kInput || node.op == Op::kResult || node.op == Op::kView || node.op == Op::kCopy) continue;
    description_.rows = std::max(description_.rows, IsReduction(node.op) ? graph_[node.operands[0]].rows : node.rows);
  }
}

std::uint64_t LocalOperator::BytesHeldForWindows() const {
  std::uint64_t bytes = 0;
  for (const NodeId id : HeldForWindows(graph_, roots_)) {
    const GraphNode& node = graph_[id];
    const bool takes_none = node.op == Op::kIota || node.op == Op::kView ||
                            (node.op == Op::kInput && inputs_[node.input()].kind == Source::Kind::kInput);
    if (!takes_none) bytes += StrideOf(node.type.width) * node.rows;
  }
  return bytes;
}

std::string LocalOperator::Listing() const {
  std::string text;
  for (NodeId id = 0; id < graph_.size(); ++id) {
    const GraphNode& node = graph_[id];
    text += fmt::format("%{} = {}", id, NodeText(node));
    if (node.op == Op::kInput) {
      const Source& source = inputs_[node.input()];
      text += fmt::format(
          source.kind == Source::Kind::kInput ? fmt::runtime("  # the job's input {}") : fmt::runtime("  # r{}"),
          source.index);
    }
    text += '\n';
  }
  for (std::size_t place = 0; const std::vector<NodeId>* roots : {&roots_.whole, &roots_.streamed}) {
    for (const NodeId root : *roots) text += fmt::format("r{} = %{}\n", writes_[place++], root);
  }
  return text;
}

void LocalOperator::RunAhead(ClearRegisters& clear) const {
  const auto input = [&](std::uint32_t index) {
    SharedRows rows = clear.Find(inputs_[index]);
    if (!rows) throw InternalError("work in the clear lacks one of its inputs");
    return rows;
  };
  const Timing timing = description_.owner == Owner::kPublic ? Timing::kUnseen : Timing::kSeen;
  Interpreted values = Interpret(graph_, roots_, timing, input, clear.tick());
  for (std::size_t i = 0; i < values.whole.size(); ++i) clear.Set(writes_[i], std::move(values.whole[i]));
  if (roots_.streamed.empty()) return;
  clear.Stream({writes_.begin() + std::ssize(values.whole), writes_.end()}, graph_[roots_.streamed[0]].rows,
               std::move(values.window));
}

}  // namespace duet
