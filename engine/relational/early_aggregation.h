// Plans an Aggregate over joins. Where it costs less, or spares a join its bound, some of the tables are aggregated by
// their keys before they are joined.
#pragma once

#include "engine/relational/group_joins.h"
#include "engine/relational/join_order.h"

namespace duet::relational {

// `input` is not yet planned. `region_of` takes a relation apart into its inner joins.
RelationPtr PlanAggregate(const Aggregate& aggregate, const RelationPtr& input, const PlanningContext& context,
                          const std::function<JoinRegion(const RelationPtr&)>& region_of);

}  // namespace duet::relational
