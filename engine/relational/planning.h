// Chooses how a query is run, by the lengths of its tables and by who knows what.
#pragma once

#include "engine/relational/query.h"
#include "engine/values/inputs.h"

namespace duet::relational {

// The query is normalised. The result has no GroupJoin and no full join, each of its left joins is a lookup, and each
// of its inner joins is to be run as Estimator::MethodOf says.
Query Planned(Query query, const Shape& shape);

}  // namespace duet::relational
