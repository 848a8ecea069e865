// The expressions that are written with an operator or with keywords, most of which are conditions.
#include <algorithm>
#include <array>

#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/expressions.h"
#include "engine/frontend/sql/functions.h"
#include "engine/frontend/sql/literals.h"
#include "engine/frontend/sql/operators.h"

namespace duet::sql {
namespace {

constexpr auto kOtherOperators = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"==", "write ="},
    {"<=>", "write IS NOT DISTINCT FROM"},
    {"&&", "write AND"},
    {"!", "write NOT"},
    {"^ **", "multiply, as in x * x"},
    {"~ ~* !~ !~*", "use LIKE or ILIKE"},
    {"& | # << >>", "work on bits with / and %"},
    {"@", "write abs(x)"},
});

[[noreturn]] void RefuseOperator(std::string_view name, Place place) {
  for (const auto& [names, advice] : kOtherOperators) {
    if (IsAmong(name, names)) Fail(place, "the operator {} is not supported; {}", name, advice);
  }
  Fail(place, "the operator {} is not supported here", Quoted(name));
}

Expression BindLike(const Site& site, const Node& node, std::string_view name) {
  const Node& right = node["rexpr"];
  const bool has_escape =
      right.Is("FuncCall") && right.Names("funcname").back() == "like_escape" && right.List("args").size() == 2;
  const Term text = BindValue(site, node["lexpr"]);
  const Terms pattern = has_escape ? BindValues(site, right.List("args")) : Terms{BindValue(site, right)};
  const Expression test = Like(text, pattern[0], has_escape ? std::optional(pattern[1]) : std::nullopt,
                               name.ends_with('*') ? Case::kIgnored : Case::kCounts, node.place);
  return name.starts_with('!') ? Negated(test) : test;
}

Expression BindComparison(const Site& site, const Node& node, std::string_view name) {
  const Terms left = BindRow(site, node["lexpr"]);
  if (left.size() > 1 && node["rexpr"].Is("SubLink"))
    Fail(node.place, "a row cannot be compared with a subquery's one row; write IN, or ANY before the subquery");
  return CompareRows(name, left, BindRow(site, node["rexpr"]), node.place);
}

Term BindSymbol(const Site& site, const Node& node, std::string_view name) {
  if (!node.Has("lexpr")) {
    if (name != "-" && name != "+") RefuseOperator(name, node.place);
    const Term operand = BindOperand(site, node["rexpr"]);
    if (name == "+" && !operand.is_number()) Fail(node.place, "+ needs a number, not {}", TypeOf(operand));
    return name == "+" ? operand : Negative(operand, node.place);
  }
  if (IsComparison(name)) return {BindComparison(site, node, name)};
  if (IsAmong(name, "~~ !~~ ~~* !~~*")) return {BindLike(site, node, name)};
  if (!IsAmong(name, "+ - * / % ||")) RefuseOperator(name, node.place);
  const Term left = BindOperand(site, node["lexpr"]);
  const Term right = BindOperand(site, node["rexpr"]);
  return name == "||" ? Concatenated(left, right, node.place) : Calculate(name, left, right, node.place);
}

// Where several items read no column, PostgreSQL gives those one type with the subject.
void UnifyConstants(const Term& subject, std::vector<Terms>& items) {
  const auto is_constant = [](const Terms& item) { return item.size() == 1 && item[0].value->columns.empty(); };
  Terms all = {subject};
  for (const Terms& item : items) {
    if (is_constant(item)) all.push_back(item[0]);
  }
  const std::optional<Kind> kind = CommonKind(all);
  if (all.size() < 3 || !kind || kind == Kind::kText) return;
  for (Terms& item : items) {
    if (is_constant(item)) item[0] = Converted(item[0], *kind, "IN");
  }
}

Expression BindInList(const Site& site, const Node& node, std::string_view name) {
  const Terms subject = BindRow(site, node["lexpr"]);
  std::vector<Terms> items;
  for (const Node& item : node["rexpr"].List("items")) items.push_back(BindRow(site, item));
  if (subject.size() == 1) UnifyConstants(subject[0], items);
  Expressions tests;
  for (const Terms& item : items) {
    for (const Term& each : subject) site.scope.context.SpendOn(each);
    tests.push_back(CompareRows(name, subject, item, node.place));
  }
  return name == "=" ? AnyOf(tests) : AllOf(tests);
}

Expression BindBetween(const Site& site, const Node& node, std::string_view kind) {
  const Terms subject = BindRow(site, node["lexpr"]);
  const Terms low = BindRow(site, node["rexpr"].List("items")[0]);
  const Terms high = BindRow(site, node["rexpr"].List("items")[1]);
  const auto within = [&](const Terms& least, const Terms& most) {
    return AllOf({CompareRows(">=", subject, least, node.place), CompareRows("<=", subject, most, node.place)});
  };
  const Expression test = kind.ends_with("_SYM") ? AnyOf({within(low, high), within(high, low)}) : within(low, high);
  return kind.starts_with("AEXPR_NOT") ? Negated(test) : test;
}

// The result has the type that the first operand has as an operand of =.
Term BindNullIf(const Site& site, const Node& node) {
  Term value = BindValue(site, node["lexpr"]);
  const Term other = BindValue(site, node["rexpr"]);
  const Expression is_equal = Compare("=", value, other, node.place);
  if (value.is_unknown) {
    value = Converted(value, other.kind(), "nullif");
  } else if (value.type().is_exact_number() && other.is_number() && !other.type().is_integer()) {
    value = Converted(value, other.type().is_float() ? Kind::kDouble : Kind::kNumeric, "nullif");
  }
  if (value.type().is_text()) {
    const bool is_beside_char = value.type().is_padded ? other.type().is_padded || other.is_varchar || other.is_unknown
                                                       : value.is_varchar && other.type().is_padded;
    if (is_beside_char && !value.type().is_padded)
      Fail(node.place, "nullif cannot mix varchar and char(n); cast one of them to text");
    if (!is_beside_char) value = AsText(value, "nullif");
  }
  return value.With(
      Call(Function::kCase, value.type(), {is_equal, relational::NullOf(value.type()), value.value}, node.place.line));
}

Expression BindNullTest(const Site& site, const Node& node) {
  Expressions tests;
  for (const Term& each : BindRow(site, node["arg"]))
    tests.push_back(node.Text("nulltesttype") == "IS_NULL" ? IsNull(each.value) : IsNotNull(each.value));
  return AllOf(tests);
}

Expression BindBooleanTest(const Site& site, const Node& node) {
  const std::string_view kind = node.Text("booltesttype");
  const Expression value = BindCondition(site, node.Find("arg"), "IS", Heeds::kAll);
  const Expression test =
      kind.ends_with("UNKNOWN")
          ? IsNull(value)
          : Test(Function::kCoalesce, {kind.ends_with("TRUE") ? value : Negated(value), BooleanOf(false)},
                 node.place.line);
  return kind.starts_with("IS_NOT") ? Negated(test) : test;
}

}  // namespace

Term BindOperator(const Site& site, const Node& node) {
  const std::string_view kind = node.Text("kind");
  const std::string_view name = BuiltInName(node, "name");
  if (IsAmong(kind, "AEXPR_OP AEXPR_LIKE AEXPR_ILIKE")) return BindSymbol(site, node, name);
  if (kind == "AEXPR_IN") return {BindInList(site, node, name)};
  if (kind == "AEXPR_NULLIF") return BindNullIf(site, node);
  if (kind.find("BETWEEN") != std::string_view::npos) return {BindBetween(site, node, kind)};
  if (kind.ends_with("DISTINCT")) {
    const Expression is_same = BindComparison(site, node, kNotDistinctFrom);
    return {kind == "AEXPR_DISTINCT" ? Negated(is_same) : is_same};
  }
  if (kind == "AEXPR_SIMILAR") Fail(node.place, "SIMILAR TO is not supported; use LIKE");
  Fail(node.place, "ANY and ALL take a subquery here, and no array; write a list as IN (a, b, c)");
}

Expression BindLogic(const Site& site, const Node& node, Heeds heeds) {
  if (node.Is("NullTest")) return BindNullTest(site, node);
  if (node.Is("BooleanTest")) return BindBooleanTest(site, node);
  if (node.Text("boolop") == "NOT_EXPR") return Negated(BindCondition(site, node.Find("args"), "NOT", UnderNot(heeds)));
  const bool is_and = node.Text("boolop") == "AND_EXPR";
  Expressions operands;
  for (const Node& each : node.List("args"))
    operands.push_back(BindCondition(site, &each, is_and ? "AND" : "OR", heeds));
  return is_and ? AllOf(operands) : AnyOf(operands);
}

}  // namespace duet::sql
