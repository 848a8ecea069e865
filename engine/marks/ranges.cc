#include "engine/marks/ranges.h"

#include <algorithm>

namespace duet {
namespace {

bool TakesExactOperands(const GraphNode& node) {
  if (!node.type.is_integer() || node.wraps) return false;
  if (node.op == Op::kView || node.op == Op::kSelect) return true;
  return node.line > 0 && node.op != Op::kAbs && node.op != Op::kCast && node.op != Op::kDivide &&
         node.op != Op::kRemainder;
}

class RangeFinder {
 public:
  explicit RangeFinder(const Graph& graph) : graph_(graph), ranges_(graph.size()) {}

  std::vector<Range> Run(std::span<const NodeId> outputs) && {
    const std::vector<bool> live = Ancestors(graph_, outputs);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (live[id] && graph_[id].type.is_integral()) FindBounds(graph_[id], ranges_[id]);
    }
    for (const NodeId output : outputs) Read(output, true);
    for (NodeId id = graph_.size(); id-- > 0;) {
      if (ranges_[id].is_live()) PassOnWants(id);
    }
    return std::move(ranges_);
  }

 private:
  Bounds BoundsInType(NodeId id) const {
    return ranges_[id].is_exact ? Bounds::Of(graph_[id].type, graph_[id].bits) : ranges_[id].bounds;
  }

  // The one quotient that does not fit is that of the most negative value and -1.
  std::optional<Bounds> BoundsOfQuotient(const GraphNode& node) const {
    const Bounds all = Bounds::Of(node.type);
    const bool may_overflow = BoundsInType(node.operands[0]).Has(all.low) && BoundsInType(node.operands[1]).Has(-1);
    return may_overflow ? std::optional(Bounds{all.low, all.high + 1}) : std::nullopt;
  }

  void FindBounds(const GraphNode& node, Range& range) const {
    const bool takes_exact = TakesExactOperands(node);
    const auto bounds_of = [&](NodeId id) {
      if (takes_exact && IsNetwork(node.op)) id = graph_[id].operands[0];
      return takes_exact ? ranges_[id].bounds : BoundsInType(id);
    };
    std::optional<Bounds> exact = BoundsBeforeWrapping(graph_, node, bounds_of);
    if (!exact && node.op == Op::kDivide) exact = BoundsOfQuotient(node);
    range.is_exact = (takes_exact || node.line > 0) && exact && !exact->IsWithin(Bounds::Of(node.type));
    range.bounds = range.is_exact ? *exact : BoundsAfterWrapping(node, exact);
    if (range.is_exact && WidthOf(range.bounds.size()) > MostExactBits(node.type) + 1)
      range.bounds = Bounds::Of(Signed(MostExactBits(node.type) + 2));
  }

  void Read(NodeId id, bool checks) {
    ranges_[id].is_read = true;
    ranges_[id].is_checked = ranges_[id].is_checked || (checks && ranges_[id].is_exact);
  }

  void ReadExact(NodeId id, const mpz_class& reach) {
    if (!ranges_[id].is_exact) return Read(id, false);
    ranges_[id].reach = std::max(ranges_[id].reach, reach);
  }

  // An operand past this puts the result past its own reach, unless it is dropped or multiplied by zero.
  mpz_class ReachOfOperand(const GraphNode& node, const Range& range, std::size_t operand) const {
    mpz_class most = mpz_class(1) << (MostExactBits(node.type) + 2);
    if (node.op == Op::kSum || node.op == Op::kCumulativeSum) return most;
    if (node.op != Op::kAdd && node.op != Op::kSubtract) return range.reach;
    return std::min<mpz_class>(range.reach + ranges_[node.operands[1 - operand]].bounds.size(), most);
  }

  void PassOnWants(NodeId id) {
    const GraphNode& node = graph_[id];
    Range& range = ranges_[id];
    if (IsOnTables(node.op)) return ReadColumns(id);
    const bool only_moves = node.op == Op::kView || (node.op == Op::kSelect && range.reach == 0);
    if (range.is_checked && !only_moves) range.reach = std::max(range.reach, Bounds::Of(node.type).size());
    if (!TakesExactOperands(node))
      return ForEachRead(node, [&](NodeId read) { Read(read, !node.wraps && node.op != Op::kView); });

    if (node.op == Op::kSelect) Read(node.operands[0], true);
    for (std::size_t place = 0; const NodeId operand : ExactOperandsOf(graph_, node)) {
      if (range.reach > 0) ReadExact(operand, ReachOfOperand(node, range, place++));
      if (range.is_read && (range.reach == 0 || only_moves)) Read(operand, range.is_checked);
    }
  }

  void ReadColumns(NodeId id) {
    const GraphNode& node = graph_[id];
    const auto* lookup = std::get_if<LookupAttribute>(&node.attribute);
    const std::vector<bool> is_read = ResultsRead(graph_, ranges_, id);
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (i < KeyOperandsOf(node) || is_read[ResultOfColumn(node, i)] || (lookup != nullptr && lookup->marks_repeats))
        Read(node.operands[i], !node.wraps);
    }
  }

  const Graph& graph_;
  std::vector<Range> ranges_;
};

}  // namespace

std::vector<Range> RangesOf(const Computation& computation) {
  return RangeFinder(computation.graph).Run(computation.outputs);
}

std::vector<NodeId> ExactOperandsOf(const Graph& graph, const GraphNode& node) {
  if (!TakesExactOperands(node)) return {};
  if (IsNetwork(node.op)) return graph[node.operands[0]].operands;  // A scan works on a copy.
  std::vector<NodeId> operands;
  ForEachRead(node, [&](NodeId read) { operands.push_back(read); });
  if (node.op == Op::kSelect) operands.erase(operands.begin());
  return operands;
}

// A graph has an operation's results straight after it, or those of them that were not cut away.
std::vector<bool> ResultsRead(const Graph& graph, std::span<const Range> ranges, NodeId table) {
  std::vector<bool> is_read(graph[table].results.size());
  for (NodeId id = table + 1; id < graph.size() && graph[id].op == Op::kResult; ++id)
    is_read[graph[id].Get<ResultAttribute>().index] = ranges[id].is_live();
  return is_read;
}

}  // namespace duet
