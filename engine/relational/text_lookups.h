// Makes one term of a function that reads several tables of one party. Where a table is joined by a declared key, its
// row follows from the other table's row, so the owner can look it up while it derives that other table's columns.
#pragma once

#include "engine/relational/text_plan.h"

namespace duet::relational {

// The same value in each of the node's rows, with kLookUp in place of the columns of all tables but one. A table that
// an outer join may pad is still read in the condition of a CASE. It is absent if there is no such way, or no need.
Expression WithLookups(Query& query, const TextNode& node, const Expression& value);

}  // namespace duet::relational
