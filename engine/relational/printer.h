// Plans as text, for `duet inspect --plan` and for tests.
#pragma once

#include <string>

#include "engine/relational/query.h"

namespace duet::relational {

// Each view, with a step to a line and its inputs indented below it, and then the relations of its kScalars. A table's
// column has its name. Other columns are numbered as they appear. A relation that is used again is printed once.
std::string ToString(const Query& query);
// The same for one relation over the query's tables.
std::string ToString(const Query& query, const RelationPtr& relation);

}  // namespace duet::relational
