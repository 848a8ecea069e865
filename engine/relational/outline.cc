#include "engine/relational/outline.h"

#include <algorithm>

#include "engine/relational/estimates.h"

namespace duet::relational {
namespace {

// Finds each relation that a view has, with those of its kScalars, once.
class RelationFinder {
 public:
  explicit RelationFinder(const View& view) {
    Visit(view.relation);
    for (const ViewColumn& column : view.columns) Visit(column.value);
  }

  std::vector<RelationPtr> Finish() && { return std::move(found_); }

 private:
  void Visit(const RelationPtr& relation) {
    if (!seen_.insert(relation.get()).second) return;
    found_.push_back(relation);
    for (const Expression& expression : ExpressionsOf(relation->step)) Visit(expression);
    for (const RelationPtr& input : relation->inputs) Visit(input);
  }

  void Visit(const Expression& expression) {
    if (!seen_.insert(&*expression).second) return;
    if (expression->relation) Visit(expression->relation);
    for (const Expression& operand : expression->operands) Visit(operand);
  }

  std::set<const void*> seen_;
  std::vector<RelationPtr> found_;
};

// More than any job has, and small enough to be squared.
constexpr std::uint64_t kAnyNumberOfRows = std::uint64_t{1} << 31;

// Of a normalised relation, on tables of any lengths.
std::uint64_t MostRowsOf(const Relation& relation) {
  if (relation.As<Scan>() != nullptr) return kAnyNumberOfRows;
  if (const auto* rows = relation.As<Rows>()) return rows->rows.size();
  if (const auto* totals = relation.As<Aggregate>(); totals != nullptr && totals->keys.empty()) return 1;
  std::uint64_t rows = MostRowsOf(*relation.inputs.at(0));
  if (const auto* limit = relation.As<Limit>()) return std::min(rows, limit->count.value_or(rows));
  if (const auto* bound = relation.As<Bound>()) return std::min(rows, bound->rows);
  if (const auto* join = relation.As<Join>()) {
    const std::uint64_t right = MostRowsOf(*relation.inputs[1]);
    rows = std::max(rows * right, join->kind == Join::Kind::kFull ? rows + right : rows);
  } else if (relation.As<Union>() != nullptr) {
    for (const RelationPtr& arm : std::span(relation.inputs).subspan(1)) rows += MostRowsOf(*arm);
  }
  return std::min(rows, kAnyNumberOfRows);
}

bool SpellsOutPairs(const Relation& relation, Estimator& estimator) {
  const auto* join = relation.As<Join>();
  if (join == nullptr) return false;
  const JoinKeys keys(join->condition, relation.inputs[0]->columns, relation.inputs[1]->columns);
  return estimator.MethodOf(keys, relation.inputs[1]) == JoinMethod::kExpand;
}

ViewOutline OutlineOfView(const View& normal, const View& planned, Estimator& estimator) {
  ViewOutline outline{.reads = ColumnsReadBy(normal)};
  if (const std::uint64_t rows = MostRowsOf(*normal.relation); rows < kAnyNumberOfRows) outline.most_rows = rows;
  for (const RelationPtr& relation : RelationFinder(normal).Finish()) {
    if (const auto* scan = relation->As<Scan>()) outline.tables.insert(scan->table);
    const auto* bound = relation->As<Bound>();
    if (bound != nullptr && MostRowsOf(*relation->inputs[0]) > bound->rows) outline.result_bound = bound->rows;
  }
  outline.has_join_bound = std::ranges::any_of(
      RelationFinder(planned).Finish(), [&](const RelationPtr& each) { return SpellsOutPairs(*each, estimator); });
  return outline;
}

}  // namespace

TablePlaces ColumnsReadBy(const View& view) {
  TablePlaces places;
  for (const RelationPtr& relation : RelationFinder(view).Finish()) {
    if (const auto* scan = relation->As<Scan>()) {
      for (const Scan::Read& read : scan->reads) places.emplace(scan->table, read.place);
    }
  }
  return places;
}

QueryOutline OutlineOf(const Query& normal, Query planned, const Shape& shape) {
  QueryOutline outline{.planned = std::move(planned)};
  Estimator estimator(outline.planned, shape);
  for (std::size_t i = 0; i < normal.views.size(); ++i)
    outline.views.push_back(OutlineOfView(normal.views[i], outline.planned.views.at(i), estimator));
  return outline;
}

}  // namespace duet::relational
