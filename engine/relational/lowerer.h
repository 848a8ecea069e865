// What the steps of one view share while they are lowered, and the work on frames that several of them do.
#pragma once

#include "engine/relational/estimates.h"
#include "engine/relational/frame.h"

namespace duet::relational {

// What the steps above ask of a relation.
struct Request {
  // Each of these can be evaluated on the frame, if it reads no other relation. Its parts may not be.
  ExpressionSet wanted;
  // A party that knows these puts its rows in their order, before any value of the partner's is beside them.
  Expressions order;
  bool allows_repeats = false;  // A row may be there several times.
  bool keeps_places = false;    // No row may move, as far down as the Copies.

  // For a step that keeps its rows, and evaluates those expressions.
  Request Reading(const Expressions& more) const;
};

// With NULLs first.
SortKeys Ascending(const Expressions& keys);

class Lowerer {
 public:
  using Step = std::function<Frame(Lowerer&, const RelationPtr&, const Request&)>;

  // `step` lowers any relation. The other arguments outlive it.
  Lowerer(const Query& query, Builder& builder, Estimator& estimator, Step step,
          const std::function<bool(std::uint32_t line)>& raises);

  const Query& query() const { return query_; }
  Builder& builder() { return builder_; }
  Graph& graph() { return builder_.graph(); }
  Scalars& scalars() { return scalars_; }
  Estimator& estimator() { return estimator_; }

  Frame Lower(const RelationPtr& relation, Request request);
  Value Evaluate(Frame& frame, const Expression& expression) { return scalars_.Lower(expression, frame.known); }
  Owner OwnerOf(const Frame& frame, const Expression& expression);
  Owner OwnerOf(const Value& value) const;
  Owner OwnerOf(std::span<const NodeId> nodes) const;

  // Adds a condition's conjuncts, and their marks.
  void Require(Frame& frame, const Expression& condition);
  NodeId AllOf(std::span<const NodeId> conditions);
  // Zero where a condition is false.
  NodeId Masked(std::span<const NodeId> conditions, NodeId value);

  // These make the whole view fail: if a row that counts has one of the marks, or if the single bool is true.
  void FailWith(const Frame& frame, const MarkFlags& marks);
  void FailIf(NodeId condition, Mark mark, std::uint32_t line);
  const MarkFlags& failures() const { return failures_; }
  bool MayRaise(std::uint32_t line) const { return !raises_ || raises_(line); }

  // The frame with just what its rows must take along for the wanted expressions. What a party can work out alone, it
  // works out first.
  Frame Packed(Frame frame, const ExpressionSet& wanted);
  // An unsigned array in the order of the keys, of which the first counts most. A marked key fails the view.
  NodeId BitsOf(Frame& frame, const SortKeys& keys);
  NodeId BitsOf(Frame& frame, const Expressions& keys) { return BitsOf(frame, Ascending(keys)); }
  // For keys whose marks the caller carries on.
  NodeId UncheckedBitsOf(Frame& frame, const SortKeys& keys);
  // The same number, but greater in every row that does not count.
  NodeId WithUncountedLast(const Frame& frame, NodeId bits);
  // Of a packed frame. `bits` ends up sorted too.
  Frame Sorted(const Frame& frame, NodeId& bits);
  // Puts the rows in the order that is asked for, if they are not, and one party can do that alone.
  void SortEarly(Frame& frame, const Relation& relation, const Request& request);
  // Of a packed frame.
  Frame Sliced(const Frame& frame, std::uint64_t first, std::uint64_t count);
  // Of a packed frame: the rows where `keeps` is true, in room for that many, with it as their last condition. Also
  // whether there were more.
  std::pair<Frame, NodeId> Compacted(const Frame& frame, NodeId keeps, std::uint64_t rows);
  // Whether each row differs from the one before it, and whether it is the last of its run.
  NodeId RunStarts(NodeId sorted);
  NodeId RunEnds(NodeId starts);
  // Graph::ScanRuns from each run's last row back to its first.
  std::vector<NodeId> ScanRunsBack(NodeId starts, std::vector<CombinedColumn> columns);
  // A way in which the frame's rows are distinct by these expressions alone, if it knows one.
  const Frame::Distinct* DistinctBy(const Frame& frame, const Expressions& keys) const;

 private:
  Value ScalarOf(const Expression& scalar);
  void Pack(Frame& frame, const Expression& expression, KnownValues& packed);

  const Query& query_;
  Builder& builder_;
  Estimator& estimator_;
  const Step step_;
  const std::function<bool(std::uint32_t)>& raises_;
  Scalars scalars_;
  MarkFlags failures_;
  std::map<ColumnId, Value> scalar_values_;
};

}  // namespace duet::relational
