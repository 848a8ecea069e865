#include "engine/frontend/sql/select_list.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/frontend/sql/expressions.h"

namespace duet::sql {
namespace {

// The name that shows through a cast or a CASE. It is empty if there is none.
std::string_view FirmNameOf(const Scope& scope, const Node& node) {
  if (node.Is("ColumnRef")) return node.Names("fields").back();
  if (node.Is("FuncCall")) return node.Names("funcname").back();
  if (node.Is("TypeCast")) return FirmNameOf(scope, node["arg"]);
  if (node.Has("defresult")) return FirmNameOf(scope, node["defresult"]);
  if (node.Is("CoalesceExpr")) return "coalesce";
  if (node.Is("MinMaxExpr")) return node.Text("op") == "IS_LEAST" ? "least" : "greatest";
  if (node.Text("kind") == "AEXPR_NULLIF") return "nullif";
  if (node.Text("sub_link_type") == "EXISTS_SUBLINK") return "exists";
  const auto found = scope.subquery_names.find(&node);
  return found == scope.subquery_names.end() ? std::string_view() : found->second;
}

// The name that PostgreSQL gives an output.
std::string_view NameOfTarget(const Scope& scope, const Node& target) {
  if (target.Has("name")) return target.Text("name");
  const Node& node = target["val"];
  if (const std::string_view name = FirmNameOf(scope, node); !name.empty()) return name;
  if (node.Is("TypeCast")) return node["type_name"].Names("names").back();
  return node.Is("CaseExpr") ? "case" : "?column?";
}

bool AreWrittenAlike(const Node& a, const Node& b) {
  return a.type == b.type && std::ranges::equal(a.fields, b.fields, [](const Node::Field& x, const Node::Field& y) {
           return x.name == y.name && x.text == y.text && x.number == y.number &&
                  std::ranges::equal(x.nodes, y.nodes, AreWrittenAlike);
         });
}

// It is empty unless the item is just a name.
std::string_view BareNameOf(const Node& item) {
  return item.Is("ColumnRef") && item.List("fields").size() == 1 ? item["fields"].Text("sval") : "";
}

}  // namespace

SelectList::SelectList(Scope& scope, const Node& select) : scope_(scope) {
  if (select.Has("values_lists")) outputs_ = scope.visible.columns;
  for (const Node& target : select.List("target_list")) {
    const Node& node = target["val"];
    if (IsStar(node)) {
      std::ranges::move(ColumnsOfStar(scope, node), std::back_inserter(outputs_));
    } else {
      const std::size_t calls = scope.calls;
      const Term term = BindValue({scope, "SELECT", Site::Allows::kWindowsToo}, node);
      written_.resize(outputs_.size());
      written_.push_back({&node, scope.calls != calls});
      outputs_.push_back({std::string(NameOfTarget(scope, target)), term});
    }
    CheckColumnCount(outputs_.size(), target.place);
  }
  written_.resize(outputs_.size());
}

SelectList::SelectList(Scope& scope, Outputs outputs)
    : scope_(scope), outputs_(std::move(outputs)), written_(outputs_.size()), takes_expressions_(false) {}

std::optional<std::size_t> SelectList::Find(const Node& item, std::string_view clause) {
  scope_.context.Spend(1 + outputs_.size() / kNamesInAPart);
  if (item.Is("A_Const")) {
    const std::int64_t position = item.Has("ival") ? item["ival"].Number("ival") : 0;
    if (position < 1 || position > std::ssize(outputs_)) {
      Fail(item.place, "a constant in {} is the position of an output, from 1 to {}; a name needs no single quotes",
           clause, outputs_.size());
    }
    return position - 1;
  }
  const std::string_view name = BareNameOf(item);
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (name.empty()) {
      // Binding a subquery again would give another expression, and so hide that the two are the same.
      if (written_[i].node != nullptr && AreWrittenAlike(*written_[i].node, item)) return i;
    } else if (outputs_[i].name == name) {
      if (found && outputs_[*found].term.value != outputs_[i].term.value)
        Fail(item.place, "more than one output is called {}; rename one, or write its position", Quoted(name));
      found = i;
    }
  }
  return found;
}

Expression SelectList::GroupKey(const Node& item) {
  const bool is_input = FindColumn(scope_.context, scope_.visible.columns, BareNameOf(item), item.place) != nullptr;
  const std::optional<std::size_t> output = is_input ? std::nullopt : Find(item, "GROUP BY");
  if (!output) return BindValue({scope_, "GROUP BY"}, item).value;
  if (written_[*output].has_calls)
    Fail(item.place, "an aggregate or a window function cannot be in GROUP BY; compute it in a subquery");
  return outputs_[*output].term.value;
}

Expression SelectList::OrderKey(const Node& item) {
  if (const std::optional<std::size_t> output = Find(item, "ORDER BY")) return outputs_[*output].term.value;
  const std::string_view name = BareNameOf(item);
  std::vector<std::string_view> known;
  if (!name.empty() && FindColumn(scope_.context, scope_.visible.columns, name, item.place) == nullptr) {
    for (const Output& output : outputs_) known.push_back(output.name);
  }
  const bool is_outermost = scope_.outer == nullptr;
  if (const std::string meant = is_outermost ? DidYouMeanName(name, known) : ""; !meant.empty())
    Fail(item.place, "there is no column {} here{}", Quoted(name), meant);
  if (!takes_expressions_) {
    Fail(item.place,
         "after UNION, INTERSECT or EXCEPT, ORDER BY takes only the name or the position of an output; for more, put "
         "the query in FROM");
  }
  return BindValue({scope_, "ORDER BY", Site::Allows::kWindowsToo}, item).value;
}

SortKeys SelectList::Order(const Node& select) {
  SortKeys order;
  std::set<Expression> seen;
  for (const Node& item : select.List("sort_clause")) {
    const Expression value = OrderKey(item["node"]);
    if (seen.insert(value).second) order.push_back(SortKeyOf(item, value));
  }
  return order;
}

}  // namespace duet::sql
