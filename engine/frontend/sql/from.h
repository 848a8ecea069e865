// The FROM of a query: its tables, views and subqueries, and their joins.
#pragma once

#include "engine/frontend/sql/scope.h"

namespace duet::sql {

struct Source {
  RelationPtr relation;
  Visible visible;
  SortKeys order;  // Of a subquery or a view that is joined with nothing.
};

// Of a SelectStmt, which may be a VALUES. The scope has nothing visible yet. With no FROM, there is one row.
Source BindFrom(Scope& scope, const Node& select);
// Binds one use of a view or a WITH query.
Selection BindNamedQuery(Context& context, NamedQuery& named, Place place);

}  // namespace duet::sql
