// The calls of functions with OVER.
#pragma once

#include "engine/frontend/sql/scope.h"

namespace duet::sql {

bool IsWindowFunction(std::string_view name);
// Of a FuncCall. Adds to the scope's windows.
Term BindWindowCall(const Site& site, const Node& node);
// Fails for a mistake in a window that WINDOW names, even if nothing uses it.
void CheckWindowClause(Scope& scope);
// Adds each row's number within its partition to the relation, and returns that column.
Expression NumberRows(Context& context, RelationPtr& relation, Expressions partition, SortKeys order, Place place);

}  // namespace duet::sql
