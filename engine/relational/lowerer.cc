#include "engine/relational/lowerer.h"

#include <algorithm>

namespace duet::relational {

Request Request::Reading(const Expressions& more) const {
  Request request = *this;
  request.wanted = With(wanted, more);
  return request;
}

SortKeys Ascending(const Expressions& keys) {
  SortKeys order;
  for (const Expression& key : keys) order.push_back({.value = key, .nulls_first = true});
  return order;
}

Lowerer::Lowerer(const Query& query, Builder& builder, Estimator& estimator, Step step,
                 const std::function<bool(std::uint32_t)>& raises)
    : query_(query),
      builder_(builder),
      estimator_(estimator),
      step_(std::move(step)),
      raises_(raises),
      scalars_(builder, {.scalar = [this](const Expression& scalar) { return ScalarOf(scalar); }, .raises = raises}) {}

Frame Lowerer::Lower(const RelationPtr& relation, Request request) {
  const auto is_here = [&](const Expression& key) { return ReadsOnly(key, relation->columns); };
  if (!std::ranges::all_of(request.order, is_here)) request.order.clear();
  request.wanted = PartsWithin(request.wanted, relation->columns);
  return step_(*this, relation, request);
}

Value Lowerer::ScalarOf(const Expression& scalar) {
  if (!scalar_values_.contains(scalar->column)) {
    const Expressions columns = TypedColumnsOf(scalar->relation);
    Frame frame = Lower(scalar->relation, {.wanted = With({}, columns)});
    for (const Expression& column : columns) {
      const Value value = Evaluate(frame, column);
      Cargo cargo(builder_);
      cargo.Add(value);
      cargo.ArriveBy([&](NodeId array) { return graph().Row(array, 0); });
      scalar_values_.emplace(column->column, cargo(value));
    }
  }
  return scalar_values_.at(scalar->column);
}

Owner Lowerer::OwnerOf(const Value& value) const {
  Owner owner = builder_[value.node].owner | builder_[value.present.value_or(value.node)].owner;
  for (const Mark mark : kMarks) owner = owner | builder_[value.marks[mark].value_or(value.node)].owner;
  return owner;
}

Owner Lowerer::OwnerOf(std::span<const NodeId> nodes) const {
  Owner owner = Owner::kPublic;
  for (const NodeId node : nodes) owner = owner | builder_[node].owner;
  return owner;
}

Owner Lowerer::OwnerOf(const Frame& frame, const Expression& expression) {
  if (const auto known = frame.known.find(expression); known != frame.known.end()) return OwnerOf(known->second);
  if (expression->function == Function::kScalar) return OwnerOf(ScalarOf(expression));
  Owner owner = Owner::kPublic;
  for (const Expression& operand : expression->operands) owner = owner | OwnerOf(frame, operand);
  return owner;
}

void Lowerer::Require(Frame& frame, const Expression& condition) {
  for (const Expression& conjunct : ConjunctsOf(condition)) {
    const Value value = Evaluate(frame, conjunct);
    const NodeId holds = builder_.IsTrue(value);
    frame.conditions.push_back(value.marks.empty() ? holds : builder_.Or(holds, value.marks.Any(graph())));
    frame.marks.Add(graph(), value.marks);
  }
}

// Each party's conditions meet in the clear first.
NodeId Lowerer::AllOf(std::span<const NodeId> conditions) {
  std::map<Owner, NodeId> by_owner;
  for (const NodeId condition : conditions) {
    NodeId& all = by_owner.try_emplace(builder_[condition].owner, condition).first->second;
    all = builder_.And(all, condition);
  }
  NodeId all = builder_.Bool(true);
  for (const auto& [owner, condition] : by_owner) all = builder_.And(all, condition);
  return all;
}

NodeId Lowerer::Masked(std::span<const NodeId> conditions, NodeId value) {
  std::vector<NodeId> joint;
  for (const NodeId condition : conditions) {
    if ((builder_[condition].owner | builder_[value].owner) != Owner::kJoint) {
      value = builder_.Masked(condition, value);
    } else if (!builder_.IsZeroUnless(condition, value)) {
      joint.push_back(condition);
    }
  }
  return builder_.Masked(AllOf(joint), value);
}

void Lowerer::FailWith(const Frame& frame, const MarkFlags& marks) {
  failures_.Add(graph(), marks.Map(graph(), [&](NodeId flag) {
    const NodeId counted = Masked(frame.conditions, flag);
    return builder_[counted].is_array ? builder_.Reduce(Op::kAny, counted) : counted;
  }));
}

void Lowerer::FailIf(NodeId condition, Mark mark, std::uint32_t line) {
  if (MayRaise(line)) failures_.Add(graph(), mark, condition);
}

void Lowerer::Pack(Frame& frame, const Expression& expression, KnownValues& packed) {
  if (expression->columns.empty() || packed.contains(expression)) return;
  const bool is_joint = OwnerOf(frame, expression) == Owner::kJoint;
  if (is_joint && !frame.known.contains(expression)) {
    for (const Expression& operand : expression->operands) Pack(frame, operand, packed);
    return;
  }
  Value value = Evaluate(frame, expression);
  if (!is_joint && builder_[value.node].is_array) value.node = builder_.Zeroed(value);
  packed.emplace(expression, value);
}

Frame Lowerer::Packed(Frame frame, const ExpressionSet& wanted) {
  KnownValues packed;
  for (const Expression& expression : wanted) Pack(frame, expression, packed);
  frame.known = std::move(packed);
  std::map<Owner, std::vector<NodeId>> by_owner;
  for (const NodeId condition : std::exchange(frame.conditions, {}))
    by_owner[builder_[condition].owner].push_back(condition);
  for (const auto& [owner, conditions] : by_owner) frame.conditions.push_back(AllOf(conditions));
  return frame;
}

NodeId Lowerer::UncheckedBitsOf(Frame& frame, const SortKeys& keys) {
  std::vector<NodeId> parts;
  for (const auto& [expression, is_descending, nulls_first] : keys) {
    const Value value = Evaluate(frame, expression);
    if (value.present) parts.push_back(nulls_first ? *value.present : builder_.Not(*value.present));
    const NodeId rank = builder_.Rank(builder_.Zeroed(value));
    parts.push_back(is_descending ? builder_.Not(rank) : rank);
  }
  std::erase_if(parts, [&](NodeId part) { return !builder_[part].is_array; });
  if (parts.empty()) parts.push_back(builder_.Bool(false));
  return builder_.Spread(builder_.Pack({parts.rbegin(), parts.rend()}), frame.rows);
}

NodeId Lowerer::BitsOf(Frame& frame, const SortKeys& keys) {
  for (const SortKey& key : keys) FailWith(frame, Evaluate(frame, key.value).marks);
  return UncheckedBitsOf(frame, keys);
}

NodeId Lowerer::WithUncountedLast(const Frame& frame, NodeId bits) {
  const NodeId counts = AllOf(frame.conditions);
  return builder_[counts].is_array ? builder_.Pack({bits, builder_.Not(counts)}) : bits;
}

Frame Lowerer::Sorted(const Frame& frame, NodeId& bits) {
  if (frame.rows == 1) return frame;
  Cargo cargo(builder_);
  cargo.Add(frame);
  std::vector columns = {bits};
  columns.insert(columns.end(), cargo.nodes().begin(), cargo.nodes().end());
  columns = graph().Reorder(Op::kSort, columns);
  bits = columns[0];
  cargo.Arrive(std::span(columns).subspan(1));
  Frame sorted = cargo(frame, frame.rows);
  std::ranges::copy_if(frame.distinct, std::back_inserter(sorted.distinct),
                       [](const auto& each) { return !each.among; });
  return sorted;
}

void Lowerer::SortEarly(Frame& frame, const Relation& relation, const Request& request) {
  if (request.order.empty() || frame.sorted_by == request.order) return;
  Owner owner = Owner::kPublic;
  for (const Expression& key : request.order) {
    if (!ReadsOnly(key, relation.columns)) return;
    // Which rows count is not known yet, so a key that may be marked must wait.
    const Value value = Evaluate(frame, key);
    owner = owner | (value.marks.empty() ? OwnerOf(value) : Owner::kJoint);
  }
  if (owner == Owner::kJoint) return;
  NodeId bits = BitsOf(frame, request.order);
  frame = Sorted(Packed(std::move(frame), PartsWithin(request.wanted, relation.columns)), bits);
  frame.sorted_by = request.order;
}

Frame Lowerer::Sliced(const Frame& frame, std::uint64_t first, std::uint64_t count) {
  Cargo cargo(builder_);
  cargo.Add(frame);
  cargo.ArriveBy([&](NodeId array) { return graph().Slice(array, first, count); });
  return cargo(frame, count);
}

std::pair<Frame, NodeId> Lowerer::Compacted(const Frame& frame, NodeId keeps, std::uint64_t rows) {
  Cargo cargo(builder_);
  cargo.Add(frame);
  const std::vector<NodeId> kept = graph().Compact(builder_.Spread(keeps, frame.rows), cargo.nodes(), rows);
  cargo.Arrive(std::span(kept).subspan(1));
  Frame compacted = cargo(frame, rows);
  compacted.conditions.push_back(kept[0]);
  return {std::move(compacted), kept.back()};
}

NodeId Lowerer::RunStarts(NodeId sorted) {
  const std::uint64_t rows = builder_[sorted].rows;
  if (rows == 1) return builder_.Spread(builder_.Bool(true), 1);
  const NodeId before = graph().Slice(sorted, 0, rows - 1);
  const NodeId differs = builder_.Not(builder_.Apply(Op::kEqual, {before, graph().Slice(sorted, 1, rows - 1)}));
  return graph().Concat(builder_.Bool(true), differs);
}

NodeId Lowerer::RunEnds(NodeId starts) {
  const std::uint64_t rows = builder_[starts].rows;
  return rows == 1 ? starts : graph().Concat(graph().Slice(starts, 1, rows - 1), builder_.Bool(true));
}

std::vector<NodeId> Lowerer::ScanRunsBack(NodeId starts, std::vector<CombinedColumn> columns) {
  for (CombinedColumn& each : columns) each.column = graph().Reverse(each.column);
  std::vector<NodeId> results = graph().ScanRuns(graph().Reverse(RunEnds(starts)), columns);
  for (NodeId& result : results) result = graph().Reverse(result);
  return results;
}

// The forms of one text are in step in a table's own rows. They may not be in a row that found no match.
const Frame::Distinct* Lowerer::DistinctBy(const Frame& frame, const Expressions& keys) const {
  const auto text_of = [&](const Expression& column) {
    const auto text = query_.text_of.find(column->column);
    return text != query_.text_of.end() ? text->second : column->column;
  };
  const auto found = std::ranges::find_if(frame.distinct, [&](const Frame::Distinct& distinct) {
    return std::ranges::all_of(distinct.columns, [&](const Expression& column) {
      return std::ranges::any_of(keys, [&](const Expression& key) {
        return key == column || (!distinct.among && IsColumn(key) && text_of(key) == text_of(column));
      });
    });
  });
  return found != frame.distinct.end() ? &*found : nullptr;
}

}  // namespace duet::relational
