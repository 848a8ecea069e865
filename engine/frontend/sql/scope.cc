#include "engine/frontend/sql/scope.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace duet::sql {
namespace {

struct FoundRange {
  Scope* scope;
  const Range* range;
};

[[noreturn]] void RefuseRange(const Scope& start, std::span<const std::string_view> names, Place place) {
  std::vector<std::string_view> known;
  for (const Scope* scope = &start; scope != nullptr; scope = scope->outer) {
    for (const Range& range : scope->visible.ranges) known.push_back(range.name);
  }
  const std::string suggestion = DidYouMeanName(names.back(), known);
  Fail(place, "nothing in FROM that can be read here is called {}{}", Quoted(fmt::format("{}", fmt::join(names, "."))),
       suggestion.empty() ? "; a table that has an alias goes by that alone" : suggestion);
}

FoundRange RangeNamed(Scope& start, std::span<const std::string_view> names, Place place) {
  if (names.size() > 2) Fail(place, "a column is named like table.column or schema.table.column");
  const auto is_it = [&](const Range& range) {
    return range.name == names.back() && (names.size() == 1 || range.schema == names[0]);
  };
  for (Scope* scope = &start; scope != nullptr; scope = scope->outer) {
    const std::vector<Range>& ranges = scope->visible.ranges;
    scope->context.Spend(1 + ranges.size() / kNamesInAPart);
    if (std::ranges::count_if(ranges, is_it) > 1)
      Fail(place, "two tables here are called {}; give each an alias", Quoted(names.back()));
    if (const auto found = std::ranges::find_if(ranges, is_it); found != ranges.end()) return {scope, &*found};
  }
  RefuseRange(start, names, place);
}

Output Read(Scope& scope, Output column, Place place) {
  scope.context.Spend(1);
  Term& term = column.term;
  if (IsColumn(term.value)) term.value = ColumnOf(term.value->column, term.type(), place.line);
  term.place = place;
  scope.reads.push_back(column);
  return column;
}

[[noreturn]] void RefuseColumn(const Scope& start, std::string_view name, Place place) {
  std::vector<std::string_view> known;
  for (const Scope* scope = &start; scope != nullptr; scope = scope->outer) {
    if (std::ranges::count(scope->visible.ranges, name, &Range::name) > 0)
      Fail(place, "{} is a table, and a whole row cannot be a value; name one of its columns", Quoted(name));
    for (const Output& column : scope->visible.columns) known.push_back(column.name);
  }
  const std::string suggestion = DidYouMeanName(name, known);
  Fail(place, "there is no column {} here{}", Quoted(name),
       suggestion.empty() ? "; a text is in single quotes, and a name given with AS can be used only alone, in "
                            "GROUP BY or ORDER BY"
                          : suggestion);
}

}  // namespace

const Output* FindColumn(Context& context, const Outputs& columns, std::string_view name, Place place) {
  context.Spend(1 + columns.size() / kNamesInAPart);
  if (std::ranges::count(columns, name, &Output::name) > 1)
    Fail(place, "more than one column here is called {}; put its table's name before it, or rename one", Quoted(name));
  const auto found = std::ranges::find(columns, name, &Output::name);
  return found == columns.end() ? nullptr : &*found;
}

Term ColumnNamed(Scope& scope, const Node& reference) {
  const Place place = reference.place;
  if (IsStar(reference)) Fail(place, "* can only be a whole item of a SELECT, or be in count(*); name a column");
  const std::vector<std::string_view> names = reference.Names("fields");
  const std::string_view name = names.back();
  if (names.size() > 1) {
    const auto [owner, range] = RangeNamed(scope, std::span(names).first(names.size() - 1), place);
    if (const Output* column = FindColumn(scope.context, range->columns, name, place))
      return Read(*owner, *column, place).term;
    std::vector<std::string_view> known;
    for (const Output& column : range->columns) known.push_back(column.name);
    Fail(place, "{} has no column {}{}", Quoted(range->name), Quoted(name), DidYouMeanName(name, known));
  }
  for (Scope* each = &scope; each != nullptr; each = each->outer) {
    if (const Output* column = FindColumn(scope.context, each->visible.columns, name, place))
      return Read(*each, *column, place).term;
  }
  RefuseColumn(scope, name, place);
}

bool IsStar(const Node& node) { return node.Is("ColumnRef") && node.List("fields").back().Is("A_Star"); }

Outputs ColumnsOfStar(Scope& scope, const Node& star) {
  std::vector<std::string_view> names = star.Names("fields");
  names.pop_back();
  if (names.empty() && scope.visible.ranges.empty()) Fail(star.place, "SELECT * needs a FROM");
  const FoundRange found = names.empty() ? FoundRange{&scope, nullptr} : RangeNamed(scope, names, star.place);
  Outputs columns;
  for (const Output& column : names.empty() ? scope.visible.columns : found.range->columns)
    columns.push_back(Read(*found.scope, column, star.place));
  return columns;
}

}  // namespace duet::sql
