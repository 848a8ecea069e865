#include "engine/frontend/sql/expressions.h"

#include "engine/frontend/sql/aggregates.h"
#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/functions.h"
#include "engine/frontend/sql/literals.h"
#include "engine/frontend/sql/operators.h"
#include "engine/frontend/sql/subqueries.h"
#include "engine/frontend/sql/windows.h"

namespace duet::sql {
namespace {

Term BindCase(const Site& site, const Node& node) {
  std::optional<Term> subject;
  if (const Node* given = node.Find("arg")) {
    subject = BindOperand(site, *given);
    subject->is_unknown = false;
  }
  Expressions conditions;
  // PostgreSQL looks at the ELSE first when it picks the type.
  Terms results = {node.Has("defresult") ? BindValue(site, node["defresult"]) : UntypedNull(node.place)};
  for (const Node& when : node.List("args")) {
    if (subject) site.scope.context.SpendOn(*subject);
    conditions.push_back(subject ? Compare("=", *subject, BindOperand(site, when["expr"]), when.place)
                                 : BindCondition(site, when.Find("expr"), "WHEN"));
    results.push_back(BindValue(site, when["result"]));
  }
  const Term common = Unify(results, "CASE");
  Expressions operands;
  for (std::size_t i = 0; i < conditions.size(); ++i)
    operands.insert(operands.end(), {conditions[i], results[i + 1].value});
  operands.push_back(results[0].value);
  return common.With(Call(Function::kCase, common.type(), std::move(operands), node.place.line));
}

Term BindChoice(const Site& site, const Node& node, Function function, std::string_view name) {
  Terms terms = BindValues(site, node.List("args"));
  const Term common = Unify(terms, name);
  if (terms.size() == 1) return terms[0];
  return common.With(Call(function, common.type(), ValuesOf(terms), node.place.line));
}

// In round(x::numeric, 2), a float x needs no places of its own. It has at most 15 digits as a numeric, so with that
// many further places the rounding sees all that matter.
Term BindRounding(const Site& site, const Node& node, std::string_view name) {
  constexpr std::uint32_t kDigitsOfFloat = 15;
  constexpr std::uint32_t kWholeDigits = 38;
  const std::span<const Node> arguments = node.List("args");
  const Node& cast = arguments[0];
  FunctionCall call{.name = name, .arguments = {BindOperand(site, cast["arg"])}, .place = node.place};
  for (const Node& each : arguments.subspan(1)) call.arguments.push_back(BindValue(site, each));
  NamedType target = TypeNamed(cast["type_name"]);
  if (call.arguments[0].type().is_float() && target.type == NumericType(0)) {
    const std::int64_t places = arguments.size() == 2 ? call.IntegerAt(1).value_or(0) : 0;
    target.type.scale = std::clamp<std::int64_t>(places, 0, kMaxDecimalPlaces) + kDigitsOfFloat;
    target.type.precision = kWholeDigits + target.type.scale;
  }
  call.arguments[0] = Cast(call.arguments[0], target, cast.place);
  return CallFunction(call);
}

Term BindCall(const Site& site, const Node& node) {
  const std::string_view name = BuiltInName(node, "funcname");
  if (node.Has("over")) return BindWindowCall(site, node);
  if (IsAggregate(name)) return BindAggregate(site, node);
  if (IsWindowFunction(name)) Fail(node.place, "{} needs a window, as in OVER (ORDER BY x)", name);
  if (!IsFunction(name)) RefuseFunction(name, node.place);
  RefuseAggregateClauses(node);
  if (node.Has("agg_star")) Fail(node.place, "only count takes *");
  if ((name == "round" || name == "trunc") && node.Has("args") && node.List("args")[0].Is("TypeCast"))
    return BindRounding(site, node, name);
  return CallFunction({.name = name, .arguments = BindValues(site, node.List("args")), .place = node.place});
}

Term BindByType(const Site& site, const Node& node, Heeds heeds) {
  if (node.Is("ColumnRef")) return ColumnNamed(site.scope, node);
  if (node.Is("A_Const")) return LiteralOf(node);
  if (node.Is("A_Expr")) return BindOperator(site, node);
  if (node.Is("BoolExpr") || node.Is("NullTest") || node.Is("BooleanTest")) return {BindLogic(site, node, heeds)};
  if (node.Is("TypeCast")) return Cast(BindOperand(site, node["arg"]), TypeNamed(node["type_name"]), node.place);
  if (node.Is("FuncCall")) return BindCall(site, node);
  if (node.Is("SubLink")) return BindSubquery(site, node, heeds);
  if (node.Is("CaseExpr")) return BindCase(site, node);
  if (node.Is("CoalesceExpr")) return BindChoice(site, node, Function::kCoalesce, "coalesce");
  if (node.Is("MinMaxExpr")) {
    return node.Text("op") == "IS_LEAST" ? BindChoice(site, node, Function::kLeast, "least")
                                         : BindChoice(site, node, Function::kGreatest, "greatest");
  }
  if (node.Is("RowExpr")) Fail(node.place, "a row of several values can only be compared; remove the brackets");
  Fail(node.place, "this construct, which PostgreSQL calls {}, cannot be a value", node.type);
}

}  // namespace

Term BindOperand(const Site& site, const Node& node, Heeds heeds) {
  const Context::Level level(site.scope.context, node.place);
  Term term = BindByType(site, node, heeds);
  if (!node.Is("TypeCast")) term.place = node.place;
  site.scope.context.SpendOn(term);
  return term;
}

Term BindValue(const Site& site, const Node& node) {
  Term term = BindOperand(site, node);
  RefuseMonths(term);
  return term;
}

Terms BindValues(const Site& site, std::span<const Node> nodes) {
  Terms terms;
  for (const Node& node : nodes) terms.push_back(BindValue(site, node));
  return terms;
}

Terms BindRow(const Site& site, const Node& node) {
  if (!node.Is("RowExpr")) return {BindOperand(site, node)};
  CheckColumnCount(node.List("args").size(), node.place);
  Terms terms;
  for (const Node& each : node.List("args")) terms.push_back(BindOperand(site, each));
  return terms;
}

Expression BindCondition(const Site& site, const Node* node, std::string_view user, Heeds heeds) {
  return node == nullptr ? Expression() : Converted(BindOperand(site, *node, heeds), Kind::kBoolean, user).value;
}

SortKey SortKeyOf(const Node& item, Expression value) {
  const bool is_descending = item.Text("sortby_dir") == "SORTBY_DESC";
  const std::string_view nulls = item.Text("sortby_nulls");
  return {.value = std::move(value),
          .is_descending = is_descending,
          .nulls_first = nulls == "SORTBY_NULLS_DEFAULT" ? is_descending : nulls == "SORTBY_NULLS_FIRST"};
}

}  // namespace duet::sql
