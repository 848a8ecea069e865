#include "engine/frontend/sql/from.h"

#include <algorithm>

#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/expressions.h"
#include "engine/frontend/sql/joins.h"
#include "engine/frontend/sql/select.h"

namespace duet::sql {
namespace {

Source SourceOfRange(RelationPtr relation, Range range, const Node* alias) {
  if (alias != nullptr) {
    range.name = alias->Text("aliasname");
    range.schema = "";
    Rename(range.columns, alias->Names("colnames"), range.place);
  }
  Source source{.relation = std::move(relation)};
  source.visible.columns = range.columns;
  source.visible.ranges.push_back(std::move(range));
  return source;
}

// Each output gets a column, which an outer join can make NULL.
Source SourceOfSelection(Context& context, Selection selection, Range range, const Node* alias) {
  relational::Map map;
  for (Output& output : selection.outputs) {
    map.definitions.push_back({context.NewColumn(output.term.type(), output.term.place), output.term.value});
    output.term = output.term.With(map.definitions.back().column);
  }
  if (!map.definitions.empty()) selection.relation = context.Make(std::move(map), {selection.relation}, range.place);
  range.columns = std::move(selection.outputs);
  Source source = SourceOfRange(selection.relation, std::move(range), alias);
  source.order = std::move(selection.order);
  return source;
}

Source SourceOfTable(Context& context, const DeclaredTable& declared, Range range, const Node* alias) {
  relational::Scan scan{.table = declared.index};
  for (std::size_t i = 0; const relational::TableColumn& column : context.query().tables[declared.index].columns) {
    const Expression value = context.NewColumn(column.type, range.place);
    range.columns.push_back(
        {column.name, {.value = value, .place = range.place, .is_varchar = declared.is_varchar[i]}});
    scan.reads.push_back({value, i++});
  }
  for (const std::size_t place : declared.primary_key) range.primary_key.insert(scan.reads[place].column->column);
  RelationPtr relation = context.Make(std::move(scan), {}, range.place);
  return SourceOfRange(std::move(relation), std::move(range), alias);
}

Source SourceNamed(Scope& scope, const Node& name) {
  Context& context = scope.context;
  Range range{.name = name.Text("relname"), .place = name.place};
  const Node* alias = name.Find("alias");
  std::vector<std::string_view> others;
  for (Scope* each = &scope; each != nullptr && !name.Has("schemaname"); each = each->outer) {
    context.Spend(1);
    if (each->with && others.emplace_back(each->with->name) == range.name)
      return SourceOfSelection(context, BindNamedQuery(context, *each->with, name.place), range, alias);
  }
  Declaration* declared = context.Find(name);
  if (declared == nullptr) context.RefuseUnknown(name, std::move(others));
  range.schema = SchemaOf(name);
  if (auto* view = std::get_if<NamedQuery>(declared))
    return SourceOfSelection(context, BindNamedQuery(context, *view, name.place), range, alias);
  return SourceOfTable(context, std::get<DeclaredTable>(*declared), range, alias);
}

Source SourceOfItem(Scope& scope, const Node& item) {
  Context& context = scope.context;
  const Context::Level level(context, item.place);
  if (item.Is("RangeVar")) return SourceNamed(scope, item);
  if (item.Is("RangeSubselect"))
    return SourceOfSelection(context, BindSelect(context, item["subquery"], &scope), {.place = item.place},
                             item.Find("alias"));
  Source left = SourceOfItem(scope, item["larg"]);
  Source joined = BindJoin(scope, item, std::move(left), SourceOfItem(scope, item["rarg"]));
  if (!item.Has("alias")) return joined;
  return SourceOfRange(joined.relation, {.columns = std::move(joined.visible.columns), .place = item.place},
                       item.Find("alias"));
}

Source SourceOfValues(Scope& scope, const Node& select) {
  const std::span<const Node> lists = select.List("values_lists");
  CheckColumnCount(lists[0].List("items").size(), select.place);
  std::vector<Terms> columns(lists[0].List("items").size());
  for (const Node& list : lists) {
    const Terms row = BindValues({scope, "VALUES"}, list.List("items"));
    if (row.size() != columns.size()) Fail(list.place, "each row of VALUES needs as many values as the first");
    for (std::size_t i = 0; i < row.size(); ++i) columns[i].push_back(row[i]);
  }
  if (!scope.subqueries.empty())
    Fail(scope.subqueries[0].place, "this subquery cannot be in VALUES; write each row as a SELECT, with UNION ALL");
  relational::Rows rows{.rows = std::vector<Expressions>(lists.size())};
  Range range{.name = "*VALUES*", .place = select.place};
  for (Terms& column : columns) {
    const Term common = Unify(column, "VALUES");
    rows.columns.push_back(scope.context.NewColumn(common.type(), common.place));
    range.columns.push_back({fmt::format("column{}", rows.columns.size()), common.With(rows.columns.back())});
    for (std::size_t i = 0; i < column.size(); ++i) rows.rows[i].push_back(Widened(column[i], common.type()));
  }
  return SourceOfRange(scope.context.Make(std::move(rows), {}, select.place), std::move(range), nullptr);
}

}  // namespace

Source BindFrom(Scope& scope, const Node& select) {
  if (select.Has("values_lists")) return SourceOfValues(scope, select);
  const std::span<const Node> items = select.List("from_clause");
  if (items.empty())
    return {scope.context.Make(relational::Rows{.rows = std::vector<Expressions>(1)}, {}, select.place)};
  Source all = SourceOfItem(scope, items[0]);
  for (const Node& item : items.subspan(1))
    all = AllPairs(scope.context, std::move(all), SourceOfItem(scope, item), item.place);
  return all;
}

Selection BindNamedQuery(Context& context, NamedQuery& named, Place place) {
  named.is_used = true;
  const bool before = context.SetInSharedQuery(named.is_shared || context.is_in_shared_query());
  Selection selection = BindSelect(context, *named.select, named.outer);
  context.SetInSharedQuery(before);
  Rename(selection.outputs, named.column_names, place);
  return selection;
}

}  // namespace duet::sql
