// What one SELECT's expressions can name, and the calls that have been found in them.
#pragma once

#include <optional>

#include "engine/frontend/sql/context.h"

namespace duet::sql {

// Something in FROM that has a name.
struct Range {
  std::string_view name;
  std::string_view schema;  // Of a table or a view that has no alias.
  Outputs columns;
  ColumnSet primary_key;
  Place place;
};

struct Visible {
  std::vector<Range> ranges;
  Outputs columns;  // Those that need no range's name, in the order of *.
};

// A GroupJoin that has no left input yet.
struct Subquery {
  RelationPtr rows;
  relational::GroupJoin join;
  Place place;
};

struct PlacedWindow {
  relational::Window window;
  Place place;
};

struct Scope {
  Context& context;
  Scope* outer = nullptr;
  std::optional<NamedQuery> with;  // Each WITH query has a scope of its own, with nothing else in it.
  Visible visible;
  Outputs reads;  // The columns that have been named, apart from those in aggregates.

  std::vector<Subquery> subqueries;
  relational::AggregateCalls aggregates;
  std::vector<PlacedWindow> windows;
  std::size_t calls = 0;  // Of aggregates and windows, with each repeat.
  std::span<const Node> window_clause;
  std::map<const Node*, std::string> subquery_names;  // That of each scalar subquery's column.
};

// Where an expression stands.
struct Site {
  enum class Allows : std::uint8_t { kNoCalls, kAggregates, kWindowsToo };

  Scope& scope;
  std::string_view clause;
  Allows allows = Allows::kNoCalls;
};

// The only one with that name, or null.
const Output* FindColumn(Context& context, const Outputs& columns, std::string_view name, Place place);
// Of a ColumnRef.
Term ColumnNamed(Scope& scope, const Node& reference);
bool IsStar(const Node& node);
Outputs ColumnsOfStar(Scope& scope, const Node& star);

}  // namespace duet::sql
