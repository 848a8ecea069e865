#include "engine/relational/lower_steps.h"

#include <algorithm>

#include "engine/relational/lower_groups.h"
#include "engine/relational/lower_joins.h"
#include "engine/relational/lower_orders.h"
#include "engine/relational/ports.h"
#include "engine/relational/table_checks.h"

namespace duet::relational {
namespace {

Frame LowerScan(Lowerer& lowerer, const Scan& scan, const Signature& signature, const Shape& shape) {
  Builder& builder = lowerer.builder();
  const Table& table = lowerer.query().tables.at(scan.table);
  const std::uint64_t rows = shape.lengths.at(scan.table).value();
  Frame frame{.rows = std::max<std::uint64_t>(rows, 1)};
  if (rows == 0) frame.conditions.push_back(builder.Bool(false));
  for (const auto& [column, place] : scan.reads) {
    const Value value = ReadColumn(builder, lowerer.query(), signature, shape, scan.table, place);
    frame.known.emplace(column, rows > 0 ? value : Value{.node = builder.ZeroLike(value.node)});
  }
  if (shape.is_verified && table.owner && rows > 0) VerifyTable(lowerer, scan, table.owner == shape.indexer, frame);
  for (const Expressions& key : KeysRead(table, scan)) {
    const auto may_repeat = [&](const Expression& column) {
      return frame.known.at(column).present || column->type.is_float();
    };
    if (std::ranges::none_of(key, may_repeat)) frame.distinct.push_back({.columns = key});
  }
  return frame;
}

// The rows of the frames one after another. All have the same expressions.
Frame Stacked(Lowerer& lowerer, const std::vector<Frame>& frames) {
  Builder& builder = lowerer.builder();
  Graph& graph = lowerer.graph();
  const auto stack = [&](const std::function<NodeId(const Frame&)>& node_of) {
    std::vector<NodeId> nodes;
    nodes.reserve(frames.size());
    for (const Frame& frame : frames) nodes.push_back(node_of(frame));
    nodes = builder.InOneType(std::move(nodes));
    if (!graph[nodes[0]].is_array && std::ranges::count(nodes, nodes[0]) == std::ssize(nodes)) return nodes[0];
    std::vector<ViewPiece> pieces;
    for (std::size_t i = 0; i < frames.size(); ++i)
      std::ranges::copy(graph.Pieces(nodes[i], 0, frames[i].rows), std::back_inserter(pieces));
    return builder.Spread(graph.Array(graph[nodes[0]].type, pieces), frames[0].rows);
  };
  const auto stack_marks = [&](const std::function<const MarkFlags&(const Frame&)>& marks_of) {
    MarkFlags marks;
    for (const Mark mark : kMarks)
      marks.Add(graph, mark,
                stack([&](const Frame& frame) { return marks_of(frame)[mark].value_or(builder.Bool(false)); }));
    return marks;
  };
  Frame all{.rows = 0,
            .conditions = {stack([&](const Frame& frame) { return lowerer.AllOf(frame.conditions); })},
            .marks = stack_marks([](const Frame& frame) -> const MarkFlags& { return frame.marks; })};
  for (const Frame& frame : frames) all.rows += frame.rows;
  for (const auto& each : frames[0].known) {
    const auto value_of = [&](const Frame& frame) -> const Value& { return frame.known.at(each.first); };
    Value value{.node = stack([&](const Frame& frame) { return value_of(frame).node; }),
                .present = stack([&](const Frame& frame) { return builder.Present(value_of(frame)); }),
                .marks = stack_marks([&](const Frame& frame) -> const MarkFlags& { return value_of(frame).marks; })};
    if (builder.Is(*value.present, 1)) value.present.reset();
    all.known.emplace(each.first, value);
  }
  return all;
}

std::map<ColumnId, Expression> Paired(const Expressions& columns, const Expressions& values) {
  std::map<ColumnId, Expression> pairs;
  for (std::size_t i = 0; i < columns.size(); ++i) pairs.emplace(columns[i]->column, values[i]);
  return pairs;
}

// Each wanted expression is worked out before the rows are put together, where a party may know its operands.
Frame LowerArm(Lowerer& lowerer, const RelationPtr& input, const std::map<ColumnId, Expression>& values,
               const ExpressionSet& wanted) {
  std::map<Expression, Expression> meanings;
  Request request;
  for (const Expression& each : wanted) request.wanted.insert(meanings[each] = Substitute(each, values));
  Frame frame = input ? lowerer.Lower(input, request) : Frame();
  KnownValues known;
  for (const auto& [each, meaning] : meanings)
    known.emplace(each,
                  lowerer.scalars().Converted(lowerer.Evaluate(frame, meaning), meaning->type, each->type, each->line));
  frame.known = std::move(known);
  return frame;
}

Frame LowerUnion(Lowerer& lowerer, const Relation& relation, const Request& request) {
  const Union& all = *relation.As<Union>();
  std::vector<Frame> arms;
  arms.reserve(relation.inputs.size());
  for (std::size_t arm = 0; arm < relation.inputs.size(); ++arm)
    arms.push_back(LowerArm(lowerer, relation.inputs[arm], Paired(all.columns, all.values[arm]), request.wanted));
  return Stacked(lowerer, arms);
}

Frame LowerRows(Lowerer& lowerer, const Rows& rows, const Request& request) {
  std::vector<Frame> arms;
  arms.reserve(rows.rows.size());
  for (const Expressions& row : rows.rows)
    arms.push_back(LowerArm(lowerer, nullptr, Paired(rows.columns, row), request.wanted));
  if (!arms.empty()) return Stacked(lowerer, arms);
  Expressions nulls;
  for (const Expression& column : rows.columns) nulls.push_back(NullOf(column->type));
  Frame none = LowerArm(lowerer, nullptr, Paired(rows.columns, nulls), request.wanted);
  none.conditions = {lowerer.builder().Bool(false)};
  return none;
}

Frame LowerBound(Lowerer& lowerer, const Relation& relation, const Request& request) {
  const std::uint64_t bound = relation.As<Bound>()->rows;
  Frame frame = lowerer.Lower(relation.inputs[0], {.wanted = request.wanted});
  if (frame.rows <= bound) return frame;
  lowerer.FailWith(frame, std::exchange(frame.marks, {}));
  const NodeId counts = lowerer.AllOf(std::exchange(frame.conditions, {}));
  auto [kept, has_more] = lowerer.Compacted(lowerer.Packed(std::move(frame), request.wanted), counts, bound);
  lowerer.FailIf(has_more, Mark::kResultBound, relation.line);
  return std::move(kept);
}

Frame LowerRowByRow(Lowerer& lowerer, const Relation& relation, const Request& request) {
  const auto* filter = relation.As<Filter>();
  if (filter != nullptr) {
    Frame frame = lowerer.Lower(relation.inputs[0], request.Reading(ConjunctsOf(filter->condition)));
    lowerer.Require(frame, filter->condition);
    return frame;
  }
  const auto* map = relation.As<Map>();
  if (map == nullptr) throw InternalError("a step has not been planned");
  Frame frame = lowerer.Lower(relation.inputs[0], request.Reading(ValuesOf(map->definitions)));
  for (const auto& [column, value] : map->definitions)
    frame.known.insert_or_assign(column, lowerer.Evaluate(frame, value));
  return frame;
}

}  // namespace

Lowerer::Step StepLowering(const Signature& signature, const Shape& shape) {
  return [&signature, &shape](Lowerer& lowerer, const RelationPtr& relation, const Request& request) {
    lowerer.graph().NoteStatement(relation->line);
    if (const auto* scan = relation->As<Scan>()) return LowerScan(lowerer, *scan, signature, shape);
    if (const auto* rows = relation->As<Rows>()) return LowerRows(lowerer, *rows, request);
    if (relation->As<Join>() != nullptr) return LowerJoin(lowerer, *relation, request, shape);
    if (relation->As<Aggregate>() != nullptr) return LowerAggregate(lowerer, *relation, request);
    if (relation->As<Window>() != nullptr) return LowerWindow(lowerer, *relation, request);
    if (relation->As<Union>() != nullptr) return LowerUnion(lowerer, *relation, request);
    if (relation->As<Limit>() != nullptr) return LowerLimit(lowerer, *relation, request);
    if (relation->As<Bound>() != nullptr) return LowerBound(lowerer, *relation, request);
    if (relation->As<Copies>() != nullptr) return LowerCopies(lowerer, *relation, request);
    if (relation->As<Fold>() != nullptr) return LowerFold(lowerer, *relation, request);
    return LowerRowByRow(lowerer, *relation, request);
  };
}

}  // namespace duet::relational
