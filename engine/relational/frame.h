// A relation in a graph: a fixed number of rows, of which some count, with the values that later steps will read.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "engine/relational/scalars.h"

namespace duet::relational {

using ExpressionSet = std::set<Expression>;

struct Frame {
  // Columns in which no two rows are equal, whether they count or not, among those rows for which a bool is true.
  struct Distinct {
    Expressions columns;
    std::optional<NodeId> among;
  };

  std::uint64_t rows = 1;  // Never 0. An empty table has one row that does not count.
  // A row counts if all these bools are true. They are kept apart, since a party may know some of them.
  std::vector<NodeId> conditions;
  // Those of conditions that could not be worked out. Such a row counts, so the view fails if it passes all the others.
  MarkFlags marks;
  KnownValues known;
  std::vector<Distinct> distinct;
  Expressions sorted_by;  // Rows that are equal in the first of these, for any number, lie together.
};

// The largest parts of the expressions that read those columns and no others. With `must_be_strict`, each is also NULL
// where those columns are.
ExpressionSet PartsWithin(const ExpressionSet& expressions, const ColumnSet& columns, bool must_be_strict = false);
// Leaves out those that are absent.
ExpressionSet With(ExpressionSet expressions, const Expressions& more);

// The arrays that move with some rows. Each goes once, in no more bits than it needs.
class Cargo {
 public:
  explicit Cargo(Builder& builder) : builder_(builder) {}

  void Add(NodeId node);
  void Add(const MarkFlags& marks);
  void Add(const Value& value);
  void Add(const Frame& frame);
  const std::vector<NodeId>& nodes() const { return nodes_; }

  // Takes the nodes in their new places. A row that came from nowhere is zeros, or does not count.
  void Arrive(std::span<const NodeId> moved);
  void ArriveBy(const std::function<NodeId(NodeId)>& move);

  // After that, these give what stands for each thing that was added. A single value stays as it is.
  NodeId operator()(NodeId node) const;
  MarkFlags operator()(const MarkFlags& marks) const;
  Value operator()(const Value& value) const;
  // It keeps no order and nothing distinct.
  Frame operator()(const Frame& frame, std::uint64_t rows) const;

 private:
  Builder& builder_;
  std::vector<NodeId> nodes_;
  std::map<NodeId, std::size_t> places_;
};

}  // namespace duet::relational
