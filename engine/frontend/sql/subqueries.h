// Subqueries in expressions. One that reads nothing from outside becomes kScalars. Any other waits in its scope until a
// step needs its value, and then becomes a GroupJoin below that step.
#pragma once

#include "engine/frontend/sql/expressions.h"

namespace duet::sql {

// Of a SubLink.
Term BindSubquery(const Site& site, const Node& link, Heeds heeds);

// The columns that it reads of the rows that it is joined to, or from further out.
ColumnSet ColumnsReadBy(const Subquery& subquery);
// The rows, with those of the scope's waiting subqueries that the expressions need.
RelationPtr WithSubqueries(Scope& scope, RelationPtr rows, const Expressions& readers);
// The rows that meet a condition, which may be absent and may need waiting subqueries.
RelationPtr Where(Scope& scope, RelationPtr rows, const Expression& condition);

}  // namespace duet::sql
