// What sort, shuffle and lookup mean, worked out plainly. Their time shows the data, so no job runs these on a secret:
// the planner gives a job networks in their place.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/values/clear_rows.h"

namespace duet {

// The columns in stable order of the first, which has that type. NaNs come last, and the two zeros are equal.
std::vector<SharedRows> SortRows(Type key, std::span<const SharedRows> columns);
std::vector<SharedRows> ShuffleRows(std::span<const SharedRows> columns);
// From the columns of some keys, as many of a table's keys, and its other columns: whether each key is found, and each
// column's value in the first row that has it, or else zero.
std::vector<SharedRows> LookUpRows(std::span<const SharedRows> operands, std::size_t key_columns);
// Of a table's keys and then its other columns: the first two rows that have one key and different values.
std::optional<std::pair<std::uint32_t, std::uint32_t>> FindRepeatedRows(std::span<const SharedRows> table,
                                                                        std::size_t key_columns);

}  // namespace duet
