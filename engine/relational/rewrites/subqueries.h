// The three ways to a GroupJoin whose right input does not read its left one.
#pragma once

#include "engine/relational/rewrites/rewriting.h"

namespace duet::relational::rewrites {

// The left rows with the join's calls. The GroupJoins inside `right` are decorrelated already. What it reads from
// further out than `left` may stay there, or move to the condition.
RelationPtr DecorrelatedJoin(Rewriting& rewriting, RelationPtr left, RelationPtr right, GroupJoin join,
                             std::uint32_t line);

// A relation whose rows, where they meet the conjuncts, are those of a subquery. It may have more columns.
struct Subquery {
  RelationPtr relation;
  Expressions conjuncts;
};

// Pulls up as many of the conjuncts that read from outside as it can.
Subquery WithCorrelationPulledUp(Rewriting& rewriting, const RelationPtr& relation);

// Always takes away what `relation` reads of `left`, by computing it for each distinct value of those columns (Neumann
// and Kemper, Unnesting Arbitrary Queries, 2015).
Subquery Unnested(Rewriting& rewriting, const RelationPtr& left, const RelationPtr& relation);

// The rows that the Limit keeps of each partition.
RelationPtr LimitedInEach(Rewriting& rewriting, RelationPtr input, const Limit& limit, Expressions partition,
                          std::uint32_t line);

}  // namespace duet::relational::rewrites
