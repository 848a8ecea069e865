// The calls of aggregate functions.
#pragma once

#include <functional>

#include "engine/frontend/sql/scope.h"

namespace duet::sql {

bool IsAggregate(std::string_view name);
// Of a FuncCall with no OVER. Adds to the scope's aggregates.
Term BindAggregate(const Site& site, const Node& node);
// Fails if a FuncCall has DISTINCT, FILTER or an order.
void RefuseAggregateClauses(const Node& node);

// Takes a call that has no column yet, and gives it one of that type.
using CallAdder = std::function<Expression(AggregateCall call, SqlType type)>;
// The value of an aggregate in terms of the algebra's calls, whether of a group or of a window. `site` is that of its
// arguments.
Term AggregateOf(const Site& site, const Node& node, const CallAdder& add);

}  // namespace duet::sql
