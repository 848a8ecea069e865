// PostgreSQL computes a WITH query once, so all its uses agree on which of the rows that tie came first. Here each use
// is computed apart, and would break ties by the columns that it happens to read. So inside a WITH query that is used
// more than once, every order that picks rows is made total.
#pragma once

#include "engine/frontend/sql/scope.h"

namespace duet::sql {

// How often each name stands for a table, with no schema, in the tree.
std::map<std::string_view, std::size_t> CountTableNames(Context& context, const Node& tree);
// The order, and inside such a query then the columns of the selection's relation that its outputs read.
SortKeys WithTiesBroken(Context& context, SortKeys order, const Selection& selection);
// The same for the scope's windows, which are on these rows. `results` are what the query computes from them.
void BreakTiesOfWindows(Scope& scope, const RelationPtr& rows, const Expressions& results);

}  // namespace duet::sql
