// The last steps of a query, which work on its outputs.
#pragma once

#include "engine/frontend/sql/scope.h"

namespace duet::sql {

// SELECT DISTINCT, and SELECT DISTINCT ON.
void KeepDistinct(Context& context, Selection& selection, Place place);
void KeepFirstOfEach(Context& context, Selection& selection, const Expressions& keys, Place place);
// The LIMIT and OFFSET of a SelectStmt. `order` picks the rows.
void KeepLimited(Scope& scope, const Node& select, const SortKeys& order, Selection& selection);
// UNION, INTERSECT or EXCEPT, as the SelectStmt says.
Selection SetOperation(Context& context, const Node& select, Selection left, Selection right);

}  // namespace duet::sql
