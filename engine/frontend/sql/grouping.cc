#include "engine/frontend/sql/grouping.h"

#include <algorithm>

#include "engine/frontend/sql/subqueries.h"

namespace duet::sql {
namespace {

class Grouper {
 public:
  Grouper(Scope& scope, RelationPtr rows, const Expressions& keys, Place place) : scope_(scope), place_(place) {
    aggregate_.calls = std::exchange(scope.aggregates, {});
    ColumnSet plain;
    for (const Expression& key : keys) {
      AddKey(key);
      if (IsColumn(key)) plain.insert(key->column);
    }
    rows_ = WithSubqueries(scope, std::move(rows), ExpressionsOf(aggregate_));
    for (const Range& range : scope.visible.ranges) {
      if (range.primary_key.empty() || !std::ranges::includes(plain, range.primary_key)) continue;
      for (const Output& column : range.columns) decided_.insert(column.term.value);
    }
  }

  void Regroup(Expression& expression) {
    expression = Replace(expression, [&](const Expression& part) {
      if (!ReadsAny(part, rows_->columns)) return part;
      if (const auto key = keys_.find(part); key != keys_.end()) return key->second;
      return IsColumn(part) ? KeyOfColumn(part) : Expression();
    });
  }

  template <typename Kind>
  void RegroupStep(Kind& given) {
    Step step = std::move(given);
    ForEachExpression(step, [&](Expression& expression) { Regroup(expression); });
    given = std::get<Kind>(std::move(step));
  }

  void Regroup(Subquery& subquery) {
    RegroupStep(subquery.join);
    std::map<ColumnId, Expression> values;
    for (const ColumnId id : subquery.rows->outer) {
      if (rows_->columns.contains(id)) Regroup(values[id] = ColumnOf(id, {}));
    }
    subquery.rows = scope_.context.WithOuter(subquery.rows, values);
  }

  RelationPtr Finish() && { return scope_.context.Make(std::move(aggregate_), {rows_}, place_); }

 private:
  Expression AddKey(const Expression& value) {
    Expression& column = keys_[value];
    if (!column) {
      column = scope_.context.NewColumn(value->type, {value->line});
      aggregate_.keys.push_back({column, value});
    }
    return column;
  }

  // A column whose table's primary key is among the keys splits no group, so it can be one more key.
  Expression KeyOfColumn(const Expression& column) {
    if (const auto decided = decided_.find(column); decided != decided_.end()) return AddKey(*decided);
    const Output* named = nullptr;
    for (const Output& read : scope_.reads) {
      if (ReadsAny(read.term.value, {column->column}) && (named == nullptr || named->term.place.line < column->line))
        named = &read;
    }
    Fail(named != nullptr ? named->term.place : place_,
         "{} has no one value in a group; add it to GROUP BY, or put it in an aggregate such as min",
         named != nullptr ? "the column " + Quoted(named->name) : "a subquery here");
  }

  Scope& scope_;
  Place place_;
  RelationPtr rows_;
  relational::Aggregate aggregate_;
  std::map<Expression, Expression> keys_;  // The column of each value.
  std::set<Expression> decided_;
};

}  // namespace

RelationPtr GroupRows(Scope& scope, RelationPtr rows, const Expressions& keys, const std::vector<Expression*>& readers,
                      Place place) {
  Grouper grouper(scope, std::move(rows), keys, place);
  for (Expression* reader : readers) grouper.Regroup(*reader);
  for (PlacedWindow& each : scope.windows) grouper.RegroupStep(each.window);
  for (Subquery& each : scope.subqueries) grouper.Regroup(each);
  return std::move(grouper).Finish();
}

}  // namespace duet::sql
