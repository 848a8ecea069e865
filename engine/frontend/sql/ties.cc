#include "engine/frontend/sql/ties.h"

#include "engine/frontend/sql/subqueries.h"

namespace duet::sql {
namespace {

void AddTableNames(Context& context, const Node& node, std::map<std::string_view, std::size_t>& counts) {
  if (node.Is("RangeVar") && !node.Has("schemaname")) ++counts[node.Text("relname")];
  context.Spend(1);
  for (const Node::Field& field : node.fields) {
    for (const Node& part : field.nodes) AddTableNames(context, part, counts);
  }
}

SortKeys ThenBy(SortKeys order, const RelationPtr& rows, ColumnSet columns) {
  for (const SortKey& key : order) {
    if (IsColumn(key.value)) columns.erase(key.value->column);
  }
  for (const Expression& column : TypedColumnsOf(rows)) {
    if (columns.contains(column->column)) order.push_back({column});
  }
  return order;
}

bool TellsTiesApart(const relational::WindowCall& call) {
  using relational::WindowCall;
  return call.kind == WindowCall::Kind::kRowNumber || call.kind == WindowCall::Kind::kLag ||
         call.end == WindowCall::End::kRow;
}

}  // namespace

std::map<std::string_view, std::size_t> CountTableNames(Context& context, const Node& tree) {
  std::map<std::string_view, std::size_t> counts;
  AddTableNames(context, tree, counts);
  return counts;
}

SortKeys WithTiesBroken(Context& context, SortKeys order, const Selection& selection) {
  if (!context.is_in_shared_query()) return order;
  context.Spend(selection.relation->size);
  return ThenBy(std::move(order), selection.relation,
                relational::rewrites::IdsOf(ValuesOf(TermsOf(selection.outputs))));
}

void BreakTiesOfWindows(Scope& scope, const RelationPtr& rows, const Expressions& results) {
  if (!scope.context.is_in_shared_query()) return;
  ColumnSet read = relational::rewrites::IdsOf(results);
  for (const Subquery& each : scope.subqueries) read.merge(ColumnsReadBy(each));
  for (const PlacedWindow& each : scope.windows) read.merge(relational::rewrites::IdsOf(ExpressionsOf(each.window)));
  // The other calls keep their window, since a longer order would change which rows are peers.
  for (PlacedWindow& given : std::exchange(scope.windows, {})) {
    scope.context.Spend(rows->size + rows->columns.size());
    PlacedWindow total = given;
    total.window.order = ThenBy(given.window.order, rows, read);
    if (total.window.order.size() > given.window.order.size()) {
      std::erase_if(total.window.calls, std::not_fn(TellsTiesApart));
      std::erase_if(given.window.calls, TellsTiesApart);
      if (!total.window.calls.empty()) scope.windows.push_back(std::move(total));
    }
    if (!given.window.calls.empty()) scope.windows.push_back(std::move(given));
  }
}

}  // namespace duet::sql
