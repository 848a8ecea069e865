// Chooses the order of some inner joins, and which side of each looks its keys up in the other.
#pragma once

#include "engine/relational/estimates.h"

namespace duet::relational {

inline constexpr std::size_t kMaxJoinedTables = 64;

// The rows of all the tables side by side that meet all the conditions.
struct JoinRegion {
  std::vector<RelationPtr> tables;
  Expressions conditions;
  std::uint32_t line = 0;

  // A bit for each table that the expression reads.
  std::uint64_t TablesOf(const Expression& expression) const;
};

// The tables are planned. Throws QueryError if they are too many.
RelationPtr OrderJoins(const JoinRegion& region, Estimator& estimator);

}  // namespace duet::relational
