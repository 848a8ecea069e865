// Where a NULL cannot be.
#pragma once

#include "engine/relational/rewrites/rewriting.h"

namespace duet::relational::rewrites {

// Whether the condition cannot be true in a row where all these columns are NULL.
bool RejectsNulls(const Expression& condition, const ColumnSet& nulls);
// Whether it has a value in each row where these columns have one.
bool IsNeverNull(const Expression& expression, const ColumnSet& not_null);

class NotNullColumns {
 public:
  explicit NotNullColumns(const Query& query) : query_(query) {}

  // Of the columns that come out.
  const ColumnSet& Of(const RelationPtr& relation);
  // Of the columns that a step on these inputs reads, which is before it pads any.
  ColumnSet Of(const Inputs& inputs);

 private:
  ColumnSet MadeBy(const Relation& relation);

  const Query& query_;
  std::map<RelationPtr, ColumnSet> known_;
};

}  // namespace duet::relational::rewrites
