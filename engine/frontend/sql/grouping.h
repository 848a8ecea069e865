// GROUP BY. A query's expressions are bound on the rows of its FROM, and then made to read the groups instead.
#pragma once

#include "engine/frontend/sql/scope.h"

namespace duet::sql {

// The groups of the rows, with the scope's aggregates. It changes the `readers`, and the scope's windows and waiting
// subqueries, to read those groups, and fails if one needs a column that the keys do not decide.
RelationPtr GroupRows(Scope& scope, RelationPtr rows, const Expressions& keys, const std::vector<Expression*>& readers,
                      Place place);

}  // namespace duet::sql
