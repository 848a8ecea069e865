// Ways to run a GroupJoin with plainer steps. All but the last need no pairs, and so no bound on those.
//
//   the right keys are unique                       look each left row's one match up
//   the calls read the right side alone             aggregate that by its keys, and look the results up
//   whether a row exists, under one inequality      the same, with the least and the greatest value
//   the calls can be split, perhaps under a range   the same, for each copy of a left row (split_calls.h, range_keys.h)
//   anything else                                   join the left side's distinct values, aggregate, and look that up
#pragma once

#include "engine/relational/estimates.h"

namespace duet::relational {

struct PlanningContext {
  Query& query;
  Estimator& estimator;
  std::function<RelationPtr(const RelationPtr&)> plan;
};

// `left` is planned, and so is the result.
RelationPtr PlanGroupJoin(const GroupJoin& join, const RelationPtr& left, const RelationPtr& right,
                          const PlanningContext& context);

}  // namespace duet::relational
