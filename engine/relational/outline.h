// What can be told of a query's views before it runs, for those who decide whether it may.
#pragma once

#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/relational/query.h"
#include "engine/values/inputs.h"

namespace duet::relational {

// Each is the number of a table, and a place among its columns.
using TablePlaces = std::set<std::pair<std::size_t, std::size_t>>;

struct ViewOutline {
  TablePlaces reads;
  std::set<std::size_t> tables;               // With those of which it only counts the rows.
  std::optional<std::uint64_t> most_rows;     // If a number bounds them, however long the tables are.
  std::optional<std::uint64_t> result_bound;  // If long enough tables could take it past duet.max_result_rows.
  bool has_join_bound = false;                // Likewise for duet.max_join_rows.
};

struct QueryOutline {
  std::vector<ViewOutline> views;
  Query planned;
};

TablePlaces ColumnsReadBy(const View& view);
// `normal` still has its texts, and `planned` is what became of it for that shape.
QueryOutline OutlineOf(const Query& normal, Query planned, const Shape& shape);

}  // namespace duet::relational
