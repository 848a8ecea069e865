#include "engine/frontend/sql/subqueries.h"

#include <algorithm>
#include <ranges>

#include "engine/frontend/sql/operators.h"
#include "engine/frontend/sql/select.h"
#include "engine/values/marks.h"

namespace duet::sql {
namespace {

namespace rewrites = relational::rewrites;

// Whether each of its rows comes from one row of its first input, of which it may drop some.
bool AddsNoRows(const relational::Relation& relation) {
  return relation.As<relational::Map>() != nullptr || relation.As<relational::GroupJoin>() != nullptr ||
         relation.As<relational::Window>() != nullptr || relation.As<relational::Filter>() != nullptr ||
         relation.As<relational::Limit>() != nullptr;
}

enum class RowCount : std::uint8_t { kOne, kAtMostOne, kAny };

RowCount RowCountOf(const relational::Relation& relation) {
  if (const auto* aggregate = relation.As<relational::Aggregate>(); aggregate != nullptr && aggregate->keys.empty())
    return RowCount::kOne;
  if (const auto* rows = relation.As<relational::Rows>(); rows != nullptr && rows->rows.size() == 1)
    return RowCount::kOne;
  const auto* limit = relation.As<relational::Limit>();
  if (limit != nullptr && limit->count && limit->count <= 1U) return RowCount::kAtMostOne;
  if (!AddsNoRows(relation)) return RowCount::kAny;
  const bool drops = limit != nullptr || relation.As<relational::Filter>() != nullptr;
  return std::max(RowCountOf(*relation.inputs[0]), drops ? RowCount::kAtMostOne : RowCount::kOne);
}

// The values of the calls, for the row that the expression is computed on.
Expressions JoinCalls(Scope& scope, Subquery subquery) {
  Expressions columns = ColumnsMadeBy(subquery.join);
  if (!ColumnsReadBy(subquery).empty() || subquery.join.condition) {
    scope.subqueries.push_back(std::move(subquery));
    return columns;
  }
  const RelationPtr row =
      scope.context.Make(relational::Aggregate{.calls = subquery.join.calls}, {subquery.rows}, subquery.place);
  for (Expression& column : columns) column = rewrites::ScalarOf(column, row);
  return columns;
}

Expression Exists(Scope& scope, const RelationPtr& rows, const Expression& condition, Place place) {
  const AggregateCall call{.kind = AggregateCall::Kind::kExists,
                           .column = scope.context.NewColumn(kBooleanType, place)};
  const Subquery subquery{.rows = rows, .join = {condition, {call}}, .place = place};
  return JoinCalls(scope, subquery)[0];
}

Expression OnlyValue(Scope& scope, const RelationPtr& rows, const Expression& value, Place place) {
  Context& context = scope.context;
  const RowCount count = RowCountOf(*rows);
  const Expression column = context.NewColumn(value->type, place);
  if (count == RowCount::kOne && rows->outer.empty() && ReadsOnly(value, rows->columns)) {
    const relational::Map map{{{column, value}}};
    return rewrites::ScalarOf(column, context.Make(map, {rows}, place));
  }
  Subquery subquery{.rows = rows, .place = place};
  subquery.join.calls.push_back({.kind = AggregateCall::Kind::kFirst, .column = column, .argument = value});
  if (count != RowCount::kAny) return JoinCalls(scope, std::move(subquery))[0];
  subquery.join.calls.push_back({.kind = AggregateCall::Kind::kCount, .column = context.NewColumn(kBigintType, place)});
  const Expressions results = JoinCalls(scope, std::move(subquery));
  const Expression has_several = Test(Function::kLess, {NumberOf(1, kBigintType), results[1]}, place.line);
  return CallWith(Function::kFailIf, value->type, {has_several, results[0]}, place,
                  static_cast<std::int64_t>(Mark::kSeveralRows));
}

Term BindScalar(const Site& site, const Node& link) {
  const Selection selection = BindSelect(site.scope.context, link["subselect"], &site.scope);
  if (selection.outputs.size() != 1) {
    Fail(link.place, "a subquery that stands for one value needs one column, and this has {}; write one for each",
         selection.outputs.size());
  }
  const auto& [name, term] = selection.outputs[0];
  site.scope.subquery_names[&link] = name;
  return term.With(OnlyValue(site.scope, selection.relation, term.value, link.place));
}

// Whether the comparison is true for some row. If it is not, but is NULL for some, so is the result.
Expression BindAny(const Site& site, const Node& link, std::string_view name, Heeds heeds) {
  Scope& scope = site.scope;
  const Terms left = BindRow(site, link["testexpr"]);
  const Selection selection = BindSelect(scope.context, link["subselect"], &scope);
  Terms right = TermsOf(selection.outputs);
  for (Term& each : right) each.is_unknown = false;
  const auto exists = [&](const Expression& condition) {
    return Exists(scope, selection.relation, condition, link.place);
  };
  const Expression test = CompareRows(name, left, right, link.place);
  Expression is_found = exists(test);
  if (heeds == Heeds::kTrue) return is_found;
  // With one column, neither question needs the pairs of rows.
  const Expression meets_null =
      left.size() == 1 ? AnyOf({exists(IsNull(left[0].value)), exists(IsNull(right[0].value))}) : exists(IsNull(test));
  return AnyOf({is_found, heeds == Heeds::kFalse ? meets_null : AllOf({meets_null, NullOf(kBooleanType)})});
}

}  // namespace

Term BindSubquery(const Site& site, const Node& link, Heeds heeds) {
  const std::string_view kind = link.Text("sub_link_type");
  if (kind == "EXPR_SUBLINK") return BindScalar(site, link);
  if (kind == "EXISTS_SUBLINK")
    return {
        Exists(site.scope, BindSelect(site.scope.context, link["subselect"], &site.scope).relation, {}, link.place)};
  if (kind != "ANY_SUBLINK" && kind != "ALL_SUBLINK") Fail(link.place, "arrays are not supported; select the rows");
  const std::string_view name = link.Has("oper_name") ? BuiltInName(link, "oper_name") : "=";
  if (!IsComparison(name)) Fail(link.place, "ANY and ALL need one of = <> < <= > >= before them; write EXISTS");
  if (kind == "ANY_SUBLINK") return {BindAny(site, link, name, heeds)};
  return {Negated(BindAny(site, link, OppositeOf(name), UnderNot(heeds)))};
}

ColumnSet ColumnsReadBy(const Subquery& subquery) {
  ColumnSet columns = rewrites::IdsOf(ExpressionsOf(subquery.join));
  std::erase_if(columns, [&](ColumnId id) { return subquery.rows->columns.contains(id); });
  columns.insert(subquery.rows->outer.begin(), subquery.rows->outer.end());
  return columns;
}

RelationPtr WithSubqueries(Scope& scope, RelationPtr rows, const Expressions& readers) {
  std::vector<Subquery>& waiting = scope.subqueries;
  if (waiting.empty()) return rows;
  scope.context.Spend(waiting.size());
  ColumnSet wanted = rewrites::IdsOf(readers);
  const auto is_wanted = [&](const Subquery& subquery) {
    return std::ranges::any_of(subquery.join.calls,
                               [&](const AggregateCall& call) { return wanted.contains(call.column->column); });
  };
  // A subquery may be compared with the value of an earlier one.
  for (const Subquery& each : std::views::reverse(waiting)) {
    if (is_wanted(each)) wanted.merge(ColumnsReadBy(each));
  }
  for (const Subquery& each : waiting) {
    if (is_wanted(each)) rows = scope.context.Make(each.join, {rows, each.rows}, each.place);
  }
  std::erase_if(waiting, is_wanted);
  return rows;
}

RelationPtr Where(Scope& scope, RelationPtr rows, const Expression& condition) {
  if (!condition) return rows;
  scope.context.Spend(rows->columns.size());
  return Filtered(WithSubqueries(scope, std::move(rows), {condition}), condition);
}

}  // namespace duet::sql
