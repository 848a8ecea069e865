// What sort, shuffle, lookup and combine_by_key mean, worked out plainly. Their time shows the data, so no job runs
// these on a secret: the planner gives a job networks in their place.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/ir/combiner.h"
#include "engine/values/clear_rows.h"

namespace duet {

// The columns in stable order of the first, which has that type. NaNs come last, and the two zeros are equal.
std::vector<SharedRows> SortRows(Type key, std::span<const SharedRows> columns);
std::vector<SharedRows> ShuffleRows(std::span<const SharedRows> columns);
// From the columns of some keys, as many of a table's keys, and its other columns: whether each key is found, and each
// column's value in the first row that has it, or else zero.
std::vector<SharedRows> LookUpRows(std::span<const SharedRows> operands, std::size_t key_columns);
// From keys and then columns: for each row, the combination of all the rows that have its key.
std::vector<SharedRows> CombineRowsByKey(std::span<const SharedRows> operands, std::span<const Combiner> combiners);
// The most that it holds for that node, beside its operands and its results.
std::uint64_t BytesOfCombiningByKey(const GraphNode& node);
// Of a table's keys and then its other columns: the first two rows that have one key and different values.
std::optional<std::pair<std::uint32_t, std::uint32_t>> FindRepeatedRows(std::span<const SharedRows> table,
                                                                        std::size_t key_columns);

}  // namespace duet
