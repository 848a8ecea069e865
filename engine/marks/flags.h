// The marks of a value as bools in a graph, and the ways in which they combine.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "engine/ir/graph.h"
#include "engine/values/marks.h"

namespace duet {

// For each mark that the value can have, a bool for each of its rows, or one for all of them.
class MarkFlags {
 public:
  std::optional<NodeId> operator[](Mark mark) const { return flags_.at(static_cast<std::size_t>(mark) - 1); }
  bool empty() const { return flags_ == decltype(flags_)(); }

  // Also sets the mark where the flag holds.
  void Add(Graph& graph, Mark mark, std::optional<NodeId> flag);
  void Add(Graph& graph, const MarkFlags& other);
  // With `change(flag)` in place of each flag.
  MarkFlags Map(Graph& graph, const std::function<NodeId(NodeId flag)>& change) const;
  // For a value that comes from all the `rows` of this one.
  MarkFlags OfAnyRow(Graph& graph, std::uint64_t rows) const;
  // For a value whose rows this one chose, and which brought those marks with them. A marked value holds anything, so
  // where it chose, the marks that it happened to choose are not reported.
  MarkFlags Steering(Graph& graph, const MarkFlags& chosen) const;
  // The flag, but false where this value has a mark that is less than `mark`.
  NodeId UnlessLess(Graph& graph, Mark mark, NodeId flag) const;

  // Whether the value has any mark. It must be able to.
  NodeId Any(Graph& graph) const;
  // The number of its greatest mark, in kMarkType unless that is too narrow.
  NodeId Number(Graph& graph) const;
  static MarkFlags OfNumber(Graph& graph, NodeId number);

 private:
  std::array<std::optional<NodeId>, kMarks.size()> flags_;
};

}  // namespace duet
