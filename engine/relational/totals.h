// Aggregates as columns that are summed, or whose least or greatest is taken. The caller says over which rows.
#pragma once

#include "engine/relational/lowerer.h"

namespace duet::relational {

class Totals {
 public:
  // Gives a value once the columns have been combined.
  using Result = std::function<Value()>;
  using Combiner = std::function<std::vector<NodeId>(const std::vector<CombinedColumn>&)>;

  struct Groups {
    std::uint64_t most_rows;
    bool may_be_empty = false;  // If not, a result is read only where its group has a row that counts.
    ColumnSet totals;           // As Estimate::totals.
  };

  // The frame outlives it.
  Totals(Lowerer& lowerer, Frame& frame, Groups groups)
      : lowerer_(lowerer), frame_(frame), groups_(std::move(groups)) {}

  // DISTINCT and percentiles need the rows in order. `narrow` then gets the conditions under which the call counts a
  // row, and returns those under which it is to take that row. Without it, no two rows of a group may be equal.
  using Narrowing = std::function<std::vector<NodeId>(const std::vector<NodeId>&)>;
  Result Add(const AggregateCall& call, const Narrowing& narrow = nullptr);
  // Whether the group has a row that counts, with the frame's marks.
  Result AddExistence();

  // The columns are arrays.
  void Combine(const Combiner& combine);

 private:
  using Conditions = std::vector<NodeId>;
  using Node = std::function<NodeId()>;

  Node AddColumn(NodeId column, Combination combination, const std::optional<Bounds>& bounds = std::nullopt);
  Node AddSum(NodeId column, bool is_total = false);
  Node AddAny(const Conditions& conditions);
  std::function<MarkFlags()> AddMarks(const MarkFlags& marks, const Conditions& conditions);
  Result AddSumOf(const AggregateCall& call, const Value& argument, const Conditions& conditions);
  Result AddExtreme(Combination combination, NodeId argument, const Conditions& conditions);
  Result AddFirst(NodeId order, const Value& argument, const Conditions& conditions);

  Lowerer& lowerer_;
  Frame& frame_;
  const Groups groups_;
  std::vector<CombinedColumn> columns_;
  std::vector<NodeId> results_;
};

// What a call evaluates.
Expressions ExpressionsOf(const AggregateCalls& calls);

}  // namespace duet::relational
