#include "engine/marks/flags.h"

#include <algorithm>

namespace duet {

void MarkFlags::Add(Graph& graph, Mark mark, std::optional<NodeId> flag) {
  std::optional<NodeId>& own = flags_.at(static_cast<std::size_t>(mark) - 1);
  if (!flag || flag == own || (graph[*flag].op == Op::kConstant && graph[*flag].number() == 0)) return;
  own = own ? graph.Apply(Op::kOr, {*own, *flag}) : *flag;
}

void MarkFlags::Add(Graph& graph, const MarkFlags& other) {
  for (const Mark mark : kMarks) Add(graph, mark, other[mark]);
}

MarkFlags MarkFlags::Map(Graph& graph, const std::function<NodeId(NodeId)>& change) const {
  MarkFlags changed;
  for (const Mark mark : kMarks) {
    if (const std::optional<NodeId> flag = (*this)[mark]) changed.Add(graph, mark, change(*flag));
  }
  return changed;
}

MarkFlags MarkFlags::OfAnyRow(Graph& graph, std::uint64_t rows) const {
  if (rows == 0) return {};
  return Map(graph, [&](NodeId flag) { return graph[flag].is_array ? graph.Reduce(Op::kAny, flag) : flag; });
}

MarkFlags MarkFlags::Steering(Graph& graph, const MarkFlags& chosen) const {
  MarkFlags all = *this;
  for (const Mark mark : kMarks) {
    if (const std::optional<NodeId> flag = chosen[mark]) all.Add(graph, mark, UnlessLess(graph, mark, *flag));
  }
  return all;
}

NodeId MarkFlags::UnlessLess(Graph& graph, Mark mark, NodeId flag) const {
  for (const Mark less : kMarks) {
    if (const std::optional<NodeId> own = (*this)[less]; own && less < mark)
      flag = graph.Apply(Op::kAnd, {flag, graph.Apply(Op::kNot, {*own})});
  }
  return flag;
}

NodeId MarkFlags::Any(Graph& graph) const {
  MarkFlags one;
  for (const Mark mark : kMarks) one.Add(graph, kMarks[0], (*this)[mark]);
  return one[kMarks[0]].value();
}

NodeId MarkFlags::Number(Graph& graph) const {
  const auto is_of_query = [&](Mark mark) { return mark > kMarksOfShares.back() && (*this)[mark]; };
  const Type type = std::ranges::any_of(kMarks, is_of_query) ? kWideMarkType : kMarkType;
  NodeId number = graph.Constant(type, 0);
  for (const Mark mark : kMarks) {
    if (const std::optional<NodeId> flag = (*this)[mark])
      number = graph.Apply(Op::kSelect, {*flag, graph.Constant(type, static_cast<int>(mark)), number});
  }
  return number;
}

MarkFlags MarkFlags::OfNumber(Graph& graph, NodeId number) {
  MarkFlags flags;
  for (const Mark mark : kMarksOfShares)
    flags.Add(graph, mark, graph.Apply(Op::kEqual, {number, graph.Constant(kMarkType, static_cast<int>(mark))}));
  return flags;
}

}  // namespace duet
