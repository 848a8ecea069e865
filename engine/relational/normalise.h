// The rewrites of a query that need no lengths.
#pragma once

#include "engine/relational/query.h"

namespace duet::relational {

// The same views, of which these things hold, and so of the relations in their kScalars:
//
//   - No relation reads a column from outside. Only a GroupJoin's own condition and calls read both its inputs.
//   - A Map lies only below the padded side of an outer join, for a value that is not NULL just because its columns
//   are.
//   - Nothing is made that nothing reads.
//   - Each condition is as far down as it can go, and an outer join has rows to pad.
//   - An Aggregate over both parties' tables with a few possible groups is a row of filtered calls.
//
// A relation may be used in several places, but no column meets itself in a row. Throws BadInput.
Query Normalised(Query query);

}  // namespace duet::relational
