#include "engine/frontend/sql/joins.h"

#include <algorithm>
#include <array>

#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/operators.h"
#include "engine/frontend/sql/subqueries.h"

namespace duet::sql {
namespace {

using relational::Join;

void AddRange(Visible& visible, Range range) {
  for (const Range& each : visible.ranges) {
    const bool are_in_two_schemas = !each.schema.empty() && !range.schema.empty() && each.schema != range.schema;
    if (each.name == range.name && !are_in_two_schemas)
      Fail(range.place, "two things in this FROM are called {}; give one an alias", Quoted(range.name));
  }
  visible.ranges.push_back(std::move(range));
}

Visible BothVisible(Visible left, Visible right) {
  for (Range& range : right.ranges) AddRange(left, std::move(range));
  std::ranges::move(right.columns, std::back_inserter(left.columns));
  return left;
}

// Takes it away from those that need no range's name.
Term TakeColumn(Context& context, Outputs& columns, std::string_view name, std::string_view side, Place place) {
  const Output* found = FindColumn(context, columns, name, place);
  if (found == nullptr) {
    std::vector<std::string_view> known;
    for (const Output& column : columns) known.push_back(column.name);
    Fail(place, "USING needs one column called {} on the {} side{}", Quoted(name), side, DidYouMeanName(name, known));
  }
  Term term = found->term;
  term.place = place;
  columns.erase(columns.begin() + (found - columns.data()));
  return term;
}

std::vector<std::string> SharedNames(Context& context, const Node& join, const Outputs& left, const Outputs& right) {
  std::vector<std::string> names;
  for (const std::string_view name : join.Names("using_clause")) names.emplace_back(name);
  if (!join.Has("is_natural")) return names;
  for (const Output& column : left) {
    if (FindColumn(context, right, column.name, join["rarg"].place) != nullptr) names.push_back(column.name);
  }
  return names;
}

// The one column that USING makes of two. It is NULL where both are, so it needs no column of its own.
Term Merged(Terms sides, std::string_view kind, Place place) {
  const Term common = Unify(sides, "USING");
  if (kind == "JOIN_FULL") return common.With(Call(Function::kCoalesce, common.type(), ValuesOf(sides), place.line));
  const bool is_right =
      kind == "JOIN_RIGHT" || (kind == "JOIN_INNER" && !IsColumn(sides[0].value) && IsColumn(sides[1].value));
  Term merged = sides[is_right ? 1 : 0];
  merged.is_varchar = common.is_varchar;
  if (common.type().is_padded && !merged.type().is_padded) return common.With(Widened(merged, common.type()));
  return merged;
}

// An outer join's condition cannot wait for a filter, so each of its subqueries must go with one of the sides.
void JoinSubqueriesToSides(Scope& scope, std::array<RelationPtr, 2>& sides) {
  for (const Subquery& subquery : std::exchange(scope.subqueries, {})) {
    const ColumnSet read = ColumnsReadBy(subquery);
    const bool reads_right = relational::rewrites::HaveAnyInCommon(read, sides[1]->columns);
    if (reads_right && relational::rewrites::HaveAnyInCommon(read, sides[0]->columns)) {
      Fail(subquery.place,
           "a subquery in the ON of an outer join can read only one of the join's sides; join its table instead");
    }
    RelationPtr& side = sides.at(reads_right ? 1 : 0);
    side = scope.context.Make(subquery.join, {side, subquery.rows}, subquery.place);
  }
}

RelationPtr Joined(Scope& scope, std::string_view kind, std::array<RelationPtr, 2> sides, const Expression& condition,
                   Place place) {
  if (kind == "JOIN_INNER" && !scope.subqueries.empty()) {
    RelationPtr rows = Where(scope, scope.context.Make(Join{}, {sides[0], sides[1]}, place), condition);
    scope.subqueries.clear();
    return rows;
  }
  if (kind == "JOIN_RIGHT") std::swap(sides[0], sides[1]);
  JoinSubqueriesToSides(scope, sides);
  const Join join{.kind = kind == "JOIN_INNER"  ? Join::Kind::kInner
                          : kind == "JOIN_FULL" ? Join::Kind::kFull
                                                : Join::Kind::kLeft,
                  .condition = relational::rewrites::ConditionOf({condition})};
  return scope.context.Make(join, {sides[0], sides[1]}, place);
}

}  // namespace

Source BindJoin(Scope& scope, const Node& join, Source left, Source right) {
  Context& context = scope.context;
  const Place place = join["rarg"].place;
  const std::string_view kind = join.Text("jointype");
  Outputs merged;
  Expressions conditions;
  for (const std::string& name : SharedNames(context, join, left.visible.columns, right.visible.columns)) {
    const Terms sides = {TakeColumn(context, left.visible.columns, name, "left", place),
                         TakeColumn(context, right.visible.columns, name, "right", place)};
    conditions.push_back(Compare("=", sides[0], sides[1], place));
    merged.push_back({name, Merged(sides, kind, place)});
  }
  scope.visible = BothVisible(std::move(left.visible), std::move(right.visible));
  scope.visible.columns.insert(scope.visible.columns.begin(), merged.begin(), merged.end());
  if (const Node* alias = join.Find("join_using_alias"))
    AddRange(scope.visible, {.name = alias->Text("aliasname"), .columns = merged, .place = place});
  conditions.push_back(BindCondition({scope, "ON"}, join.Find("quals"), "ON"));
  return {Joined(scope, kind, {left.relation, right.relation}, AllOf(conditions), place),
          std::exchange(scope.visible, {})};
}

Source AllPairs(Context& context, Source left, Source right, Place place) {
  return {context.Make(Join{}, {left.relation, right.relation}, place),
          BothVisible(std::move(left.visible), std::move(right.visible))};
}

}  // namespace duet::sql
