#include "engine/frontend/sql/aggregates.h"

#include <algorithm>
#include <bit>

#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/expressions.h"
#include "engine/frontend/sql/functions.h"
#include "engine/frontend/sql/literals.h"
#include "engine/frontend/sql/operators.h"

namespace duet::sql {
namespace {

using AggregateKind = AggregateCall::Kind;

SqlType TypeOfSum(const Term& term, std::string_view name) {
  if (!term.is_number() && term.kind() != Kind::kInterval) {
    Fail(term.place, "{} needs a number, not {}; {}", name, TypeOf(term),
         term.kind() == Kind::kBoolean ? "cast it to integer, or write count(*) FILTER (WHERE ...)" : "cast it");
  }
  if (!term.type().is_exact_number()) return term.type();
  return term.kind() < Kind::kBigint ? kBigintType : NumericType(term.type().scale);
}

Term SumOrAverage(std::string_view name, Term term, AggregateCall call, const CallAdder& add, Place place) {
  if (name == "avg" && term.kind() == Kind::kReal) term = Converted(term, Kind::kDouble, name);
  call.kind = AggregateKind::kSum;
  call.argument = term.value;
  Term sum = term.With(add(call, TypeOfSum(term, name)));
  // A sum of intervals keeps its days apart from its hours.
  if (sum.kind() == Kind::kInterval) sum.has_own_form = true;
  if (name == "sum") return sum;
  call.kind = AggregateKind::kCount;
  const Term count{add(call, kBigintType), place};
  return Calculate("/", sum.type().is_integer() ? Converted(sum, Kind::kNumeric, name) : sum, count, place);
}

Term Extreme(std::string_view name, Term term, AggregateCall call, const CallAdder& add) {
  if (name != "min" && name != "max") {
    term = Converted(term, Kind::kBoolean, name);
  } else if (term.kind() == Kind::kBoolean || term.kind() == Kind::kUuid) {
    Fail(term.place, "{} does not take a {}; {}", name, TypeOf(term),
         term.kind() == Kind::kBoolean ? "use bool_and or bool_or" : "cast it to text");
  }
  call.kind = name == "max" || name == "bool_or" ? AggregateKind::kMax : AggregateKind::kMin;
  call.argument = term.value;
  call.is_distinct = false;
  term.is_varchar = false;
  return term.With(add(call, term.type()));
}

mpq_class FractionOf(const Term& given) {
  const Term term = given.is_unknown ? Converted(given, Kind::kNumeric, "percentile_disc") : given;
  const mpz_class one = PowerOfTen(term.type().scale);
  if (!term.is_constant() || term.is_null() || !term.type().is_exact_number() || term.value->number < 0 ||
      term.value->number > one)
    Fail(term.place, "percentile_disc needs a constant from 0 to 1 here, such as 0.5");
  mpq_class fraction(term.value->number, one);
  fraction.canonicalize();
  return fraction;
}

Term Percentile(const Site& site, const Node& node, AggregateCall call, const CallAdder& add) {
  if (!node.Has("agg_within_group") || node.List("agg_order").size() != 1 || node.List("args").size() != 1)
    Fail(node.place, "write it like percentile_disc(0.5) WITHIN GROUP (ORDER BY x)");
  const Node& item = node["agg_order"];
  const Term term = BindValue(site, item["node"]);
  call.kind = AggregateKind::kPercentile;
  call.argument = term.value;
  call.order = {SortKeyOf(item, term.value)};
  call.fraction = FractionOf(BindValue(site, node["args"]));
  return term.With(add(call, term.type()));
}

bool AreSameCalls(const AggregateCall& a, const AggregateCall& b) {
  return a.kind == b.kind && a.argument == b.argument && a.filter == b.filter && a.is_distinct == b.is_distinct &&
         AreSameOrders(a.order, b.order) && a.fraction == b.fraction;
}

std::size_t ReadsFurtherOut(const Scope& scope) {
  std::size_t reads = 0;
  for (const Scope* each = scope.outer; each != nullptr; each = each->outer) reads += each->reads.size();
  return reads;
}

}  // namespace

bool IsAggregate(std::string_view name) {
  return IsAmong(name, "count sum avg min max bool_and bool_or every percentile_disc");
}

void RefuseAggregateClauses(const Node& node) {
  if (node.Has("agg_distinct") || node.Has("agg_filter") || node.Has("agg_order") || node.Has("agg_within_group"))
    Fail(node.place, "{} takes no DISTINCT, FILTER, ORDER BY or WITHIN GROUP", BuiltInName(node, "funcname"));
}

Term AggregateOf(const Site& site, const Node& node, const CallAdder& add) {
  const std::string_view name = BuiltInName(node, "funcname");
  AggregateCall call{.kind = AggregateKind::kCount,
                     .filter = BindCondition(site, node.Find("agg_filter"), "FILTER"),
                     .is_distinct = node.Has("agg_distinct")};
  if (name == "percentile_disc") return Percentile(site, node, std::move(call), add);
  if (node.Has("agg_order")) Fail(node.place, "{} takes its rows in no order; remove the ORDER BY", name);
  if (node.Has("agg_star")) {
    if (name != "count") Fail(node.place, "only count takes *");
    return {add(call, kBigintType), node.place};
  }
  const FunctionCall given{.name = name, .arguments = BindValues(site, node.List("args")), .place = node.place};
  if (name == "count" && given.arguments.empty()) Fail(node.place, "to count rows, write count(*)");
  given.Expect(1, 1);
  if (name == "sum" || name == "avg") return SumOrAverage(name, given.arguments[0], std::move(call), add, node.place);
  if (name != "count") return Extreme(name, given.arguments[0], std::move(call), add);
  call.argument = given.arguments[0].value;
  return {add(call, kBigintType), node.place};
}

Term BindAggregate(const Site& site, const Node& node) {
  Scope& scope = site.scope;
  if (site.allows == Site::Allows::kNoCalls) {
    Fail(node.place, "an aggregate cannot be in {}; {}", site.clause,
         site.clause == "WHERE" ? "put the condition in HAVING" : "compute it in a subquery");
  }
  const std::size_t own_reads = scope.reads.size();
  const std::size_t outer_reads = ReadsFurtherOut(scope);
  Term term = AggregateOf({scope, "another aggregate"}, node, [&](AggregateCall call, SqlType type) {
    scope.context.Spend(scope.aggregates.size() / kNamesInAPart);
    const auto same =
        std::ranges::find_if(scope.aggregates, [&](const AggregateCall& each) { return AreSameCalls(each, call); });
    if (same != scope.aggregates.end()) return same->column;
    call.column = scope.context.NewColumn(type, node.place);
    return scope.aggregates.emplace_back(std::move(call)).column;
  });
  // PostgreSQL would give such a call to the outer query.
  if (scope.reads.size() == own_reads && ReadsFurtherOut(scope) != outer_reads)
    Fail(node.place, "this aggregate reads only an outer query's columns; compute it in a WITH query, and use that");
  scope.reads.resize(own_reads);
  ++scope.calls;
  return term;
}

}  // namespace duet::sql
