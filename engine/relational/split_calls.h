// Aggregates over the pairs of a join, without the pairs: the right side is first aggregated by its keys, and each left
// row then takes its key's totals (Yan and Larson 1995; Wang and Yi, Secure Yannakakis, 2021).
#pragma once

#include <optional>

#include "engine/relational/query.h"

namespace duet::relational {

struct SplitCalls {
  AggregateCalls of_right;  // Over the right rows that one left row matches.
  AggregateCalls of_left;   // Over the left rows, each with those results, which may be NULL if it has no match.
  std::vector<Definition> results;  // The original calls' columns, from the results of `of_left`.
};

struct SplitRules {
  ColumnSet right;
  bool pads = false;  // A left row with no match counts once, with NULLs on the right.
  // Whether rows with equal values of this are matched by the same one left row, if by any.
  std::function<bool(const Expression&)> has_one_left_row;
};

// Nothing if a call cannot be split.
std::optional<SplitCalls> Split(const AggregateCalls& calls, const SplitRules& rules, Query& query);

}  // namespace duet::relational
