// A join's condition, taken apart into the equalities between its two sides and the rest.
#pragma once

#include <array>

#include "engine/relational/relation.h"

namespace duet::relational {

struct JoinKeys {
  JoinKeys(const Expression& condition, const ColumnSet& left_columns, const ColumnSet& right_columns);

  // The keys of one side that match nothing where they are NULL.
  Expressions Strict(const Expressions& side) const;
  // The equalities, with other values for the right keys.
  Expressions EqualitiesWith(const Expressions& others) const;

  // Pair by pair, in the same units.
  Expressions left;
  Expressions right;
  std::vector<bool> matches_nulls;
  Expressions rest;
};

// The keys' columns that hold the same as a left key, in the rows of an inner join, each with that key.
std::map<ColumnId, Expression> LeftAliasesOf(const JoinKeys& keys);

}  // namespace duet::relational
