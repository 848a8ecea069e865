// From the parse tree of a query to its relation.
#pragma once

#include "engine/frontend/sql/scope.h"

namespace duet::sql {

// `outer` has what the query can name beside its own FROM. It may be null.
Selection BindSelect(Context& context, const Node& select, Scope* outer);

}  // namespace duet::sql
