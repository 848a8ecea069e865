#include "engine/frontend/sql/select.h"

#include <list>
#include <ranges>

#include "engine/frontend/sql/from.h"
#include "engine/frontend/sql/grouping.h"
#include "engine/frontend/sql/select_list.h"
#include "engine/frontend/sql/selection.h"
#include "engine/frontend/sql/subqueries.h"
#include "engine/frontend/sql/ties.h"
#include "engine/frontend/sql/windows.h"

namespace duet::sql {
namespace {

// The clauses that follow WHERE, as expressions on the rows that pass it.
struct Clauses {
  Selection selection;
  Expressions group_keys;
  Expression having;
  Expressions distinct_keys;

  // Those that are computed last.
  std::vector<Expression*> Results() {
    std::vector<Expression*> results;
    for (Output& output : selection.outputs) results.push_back(&output.term.value);
    for (SortKey& key : selection.order) results.push_back(&key.value);
    for (Expression& key : distinct_keys) results.push_back(&key);
    return results;
  }
};

void AddGroupKeys(SelectList& list, std::span<const Node> items, Expressions& keys) {
  for (const Node& item : items) {
    if (item.Text("row_format") == "COERCE_IMPLICIT_CAST") {
      AddGroupKeys(list, item.List("args"), keys);
    } else {
      keys.push_back(list.GroupKey(item));
    }
  }
}

Clauses BindClauses(Scope& scope, const Node& select) {
  scope.reads.clear();
  scope.window_clause = select.List("window_clause");
  SelectList list(scope, select);
  CheckWindowClause(scope);
  // GCC 12 destroys a nested aggregate twice if a later initialiser throws, so these are set one by one.
  Clauses clauses;
  clauses.selection.outputs = list.outputs();
  clauses.selection.order = list.Order(select);
  clauses.selection.needs_bound = select.Has("group_clause");
  clauses.having = BindCondition({scope, "HAVING", Site::Allows::kAggregates}, select.Find("having_clause"), "HAVING");
  AddGroupKeys(list, select.List("group_clause"), clauses.group_keys);
  for (const Node& item : select.List("distinct_clause")) {
    if (!item.type.empty()) clauses.distinct_keys.push_back(list.OrderKey(item));
  }
  return clauses;
}

Selection BindPlainSelect(Scope& scope, const Node& select) {
  Context& context = scope.context;
  Source source = BindFrom(scope, select);
  scope.visible = std::move(source.visible);
  RelationPtr rows =
      Where(scope, source.relation, BindCondition({scope, "WHERE"}, select.Find("where_clause"), "WHERE"));
  scope.subqueries.clear();

  Clauses clauses = BindClauses(scope, select);
  const bool is_grouped = !clauses.group_keys.empty() || clauses.having || !scope.aggregates.empty();
  if (is_grouped) {
    std::vector<Expression*> readers = clauses.Results();
    readers.push_back(&clauses.having);
    const Place place = select.Has("group_clause") ? select["group_clause"].place : select.place;
    rows = GroupRows(scope, rows, clauses.group_keys, readers, place);
    rows = Where(scope, rows, clauses.having);
  }
  Expressions results;
  for (const Expression* result : clauses.Results()) results.push_back(*result);
  BreakTiesOfWindows(scope, rows, results);
  for (const auto& [window, place] : scope.windows)
    rows = context.Make(window, {WithSubqueries(scope, rows, ExpressionsOf(window))}, place);
  Selection selection = std::move(clauses.selection);
  selection.relation = WithSubqueries(scope, rows, results);

  if (!clauses.distinct_keys.empty()) {
    KeepFirstOfEach(context, selection, clauses.distinct_keys, select.place);
  } else if (select.Has("distinct_clause")) {
    KeepDistinct(context, selection, select.place);
  }
  // PostgreSQL keeps a subquery's order where nothing disturbs it, and people rely on that for a LIMIT.
  const bool inherits = selection.order.empty() && !is_grouped && !select.Has("distinct_clause");
  KeepLimited(scope, select, inherits ? source.order : selection.order, selection);
  return selection;
}

Selection BindSetOperation(Scope& scope, const Node& select) {
  Selection left = BindSelect(scope.context, select["larg"], &scope);
  Selection selection =
      SetOperation(scope.context, select, std::move(left), BindSelect(scope.context, select["rarg"], &scope));
  selection.order = SelectList(scope, selection.outputs).Order(select);
  KeepLimited(scope, select, selection.order, selection);
  return selection;
}

// Each can name those before it.
void AddWithQueries(Context& context, const Node& select, Scope* outer, std::list<Scope>& scopes) {
  std::map<std::string_view, std::size_t> uses = CountTableNames(context, select);
  std::set<std::string_view> names;
  for (const Node& each : select["with_clause"].List("ctes")) {
    const std::string_view name = each.Text("ctename");
    if (!names.insert(name).second) Fail(each.place, "there is already a WITH query called {}", Quoted(name));
    const NamedQuery named{.name = name,
                           .select = &each["ctequery"],
                           .column_names = each.Names("aliascolnames"),
                           .outer = outer,
                           .is_shared = uses[name] > 1};
    scopes.push_back({.context = context, .outer = outer, .with = named});
    outer = &scopes.back();
  }
}

}  // namespace

Selection BindSelect(Context& context, const Node& select, Scope* outer) {
  const Context::Level level(context, select.place);
  std::list<Scope> with;
  if (select.Has("with_clause")) AddWithQueries(context, select, outer, with);
  Scope scope{.context = context, .outer = with.empty() ? outer : &with.back()};
  Selection selection = select.Has("larg") ? BindSetOperation(scope, select) : BindPlainSelect(scope, select);
  // PostgreSQL finds mistakes in those that nothing uses too.
  for (Scope& each : std::views::reverse(with)) {
    NamedQuery& named = each.with.value();
    if (!named.is_used) BindNamedQuery(context, named, named.select->place);
  }
  return selection;
}

}  // namespace duet::sql
