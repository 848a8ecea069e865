// The joins in a FROM.
#pragma once

#include "engine/frontend/sql/from.h"

namespace duet::sql {

// Of a JoinExpr, apart from its alias.
Source BindJoin(Scope& scope, const Node& join, Source left, Source right);
// Of two items with a comma between them.
Source AllPairs(Context& context, Source left, Source right, Place place);

}  // namespace duet::sql
