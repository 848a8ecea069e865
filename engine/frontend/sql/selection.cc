#include "engine/frontend/sql/selection.h"

#include <algorithm>

#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/expressions.h"
#include "engine/frontend/sql/operators.h"
#include "engine/frontend/sql/ties.h"
#include "engine/frontend/sql/windows.h"

namespace duet::sql {
namespace {

std::optional<std::uint64_t> RowsIn(Scope& scope, const Node* node, std::string_view clause) {
  if (node == nullptr) return std::nullopt;
  Term term = BindValue({scope, clause}, *node);
  if (term.is_null()) return std::nullopt;
  if (term.is_unknown) term = Converted(term, Kind::kBigint, clause);
  const mpz_class& rows = term.value->number;
  if (!term.is_constant() || !term.type().is_exact_number() || term.type().scale > 0 || rows < 0 ||
      !rows.fits_slong_p())
    Fail(node->place, "{} needs a whole number that is written out and is not negative", clause);
  return rows.get_ui();
}

// Gives the outputs of both sides the same kinds. Returns a term for each column, as Unify does.
Terms UnifySides(Outputs& left, Outputs& right, std::string_view name, Place place) {
  if (left.size() != right.size() || left.empty())
    Fail(place, "the two sides of this {} have {} and {} columns", name, left.size(), right.size());
  Terms common;
  for (std::size_t i = 0; i < left.size(); ++i) {
    Terms pair = {left[i].term, right[i].term};
    common.push_back(Unify(pair, name));
    left[i].term = pair[0];
    right[i].term = pair[1];
  }
  return common;
}

Selection UnionOfSides(Context& context, const Selection& left, const Selection& right, const Terms& common,
                       Place place) {
  relational::Union all{.values = std::vector<Expressions>(2)};
  Outputs outputs;
  for (std::size_t i = 0; i < common.size(); ++i) {
    const SqlType type = common[i].type();
    all.columns.push_back(context.NewColumn(type, common[i].place));
    all.values[0].push_back(Widened(left.outputs[i].term, type));
    all.values[1].push_back(Widened(right.outputs[i].term, type));
    outputs.push_back({left.outputs[i].name, common[i].With(all.columns.back())});
  }
  return {context.Make(std::move(all), {left.relation, right.relation}, place), std::move(outputs)};
}

// Adds to each left row a call over the right rows that are the same, and returns its column.
Expression JoinSameRows(Context& context, Selection& left, const Selection& right, AggregateCall call, Place place) {
  const Expression same = CompareRows(kNotDistinctFrom, TermsOf(left.outputs), TermsOf(right.outputs), place);
  left.relation = context.Make(relational::GroupJoin{same, {call}}, {left.relation, right.relation}, place);
  return call.column;
}

}  // namespace

void KeepDistinct(Context& context, Selection& selection, Place place) {
  relational::Aggregate distinct;
  std::map<Expression, Expression> columns;
  for (Output& output : selection.outputs) {
    Expression& column = columns[output.term.value];
    if (!column) {
      column = context.NewColumn(output.term.type(), output.term.place);
      distinct.keys.push_back({column, output.term.value});
    }
    output.term = output.term.With(column);
  }
  for (SortKey& key : selection.order) {
    if (!columns.contains(key.value))
      Fail(place, "with SELECT DISTINCT, ORDER BY can have only what is selected; select it too, or use GROUP BY");
    key.value = columns.at(key.value);
  }
  selection.relation = context.Make(std::move(distinct), {selection.relation}, place);
}

void KeepFirstOfEach(Context& context, Selection& selection, const Expressions& keys, Place place) {
  const std::set<Expression> distinct(keys.begin(), keys.end());
  const SortKeys& order = selection.order;
  const auto rest = std::ranges::find_if(order, [&](const SortKey& key) { return !distinct.contains(key.value); });
  if (rest != order.end() && rest - order.begin() != std::ssize(distinct))
    Fail(place, "ORDER BY must start with the expressions of DISTINCT ON");
  const SortKeys within = WithTiesBroken(context, SortKeys(rest, order.end()), selection);
  const Expression number = NumberRows(context, selection.relation, keys, within, place);
  selection.relation =
      Filtered(selection.relation, Test(Function::kEqual, {number, NumberOf(1, kBigintType)}, place.line));
  // The rest of the order has no ties left to break.
  selection.order.erase(rest, order.end());
}

void KeepLimited(Scope& scope, const Node& select, const SortKeys& order, Selection& selection) {
  const Node* count = select.Find("limit_count");
  const Node* offset = select.Find("limit_offset");
  if (select.Text("limit_option") == "LIMIT_OPTION_WITH_TIES")
    Fail(select.place, "WITH TIES is not supported; select rank() in a subquery, and filter on it");
  relational::Limit limit{.offset = RowsIn(scope, offset, "OFFSET").value_or(0),
                          .count = RowsIn(scope, count, "LIMIT")};
  if (!limit.count && limit.offset == 0) return;
  limit.order = WithTiesBroken(scope.context, order, selection);
  selection.relation = scope.context.Make(limit, {selection.relation}, (count != nullptr ? count : offset)->place);
  if (limit.count) selection.needs_bound = false;
}

Selection SetOperation(Context& context, const Node& select, Selection left, Selection right) {
  const std::string_view name = select.Text("op").substr(std::string_view("SETOP_").size());
  const Place place = select["rarg"].place;
  const Terms common = UnifySides(left.outputs, right.outputs, name, place);
  Selection result = name == "UNION" ? UnionOfSides(context, left, right, common, place)
                                     : Selection{left.relation, std::move(left.outputs)};
  if (!select.Has("all")) KeepDistinct(context, result, place);
  if (name == "UNION") return result;
  // The rows come from the left side alone, so its owner can be shown its texts.
  Expression is_matched;
  if (select.Has("all")) {
    const Expression number = NumberRows(context, result.relation, ValuesOf(TermsOf(result.outputs)), {}, place);
    const AggregateCall count{.kind = AggregateCall::Kind::kCount, .column = context.NewColumn(kBigintType, place)};
    is_matched = Test(Function::kLessOrEqual, {number, JoinSameRows(context, result, right, count, place)}, place.line);
  } else {
    const AggregateCall exists{.kind = AggregateCall::Kind::kExists, .column = context.NewColumn(kBooleanType, place)};
    is_matched = JoinSameRows(context, result, right, exists, place);
  }
  result.relation = Filtered(result.relation, name == "INTERSECT" ? is_matched : Negated(is_matched));
  return result;
}

}  // namespace duet::sql
