// A few rows of a table's order, at about one comparison for each row, and with no permuter.
//
// The table is cut into blocks, and a tournament finds the least key of each. The k least rows lie in the k blocks with
// the least of those, so only these blocks are fetched (blocks.h). Both of the smaller choices are made in the same
// way. A party that sorts the keys alone needs no comparison, and fetches the columns that it lacks by their rows'
// numbers.
#pragma once

#include <span>

#include "engine/planner/ordering.h"

namespace duet {

// Those ranges of what Ordering::InOrder gives, end to end. They are in order, and apart. If two columns decide the
// order, the rows already rise by the one that counts less.
ColumnTable SomeInOrder(Ordering& ordering, const ColumnTable& rows, std::size_t keys,
                        std::span<const RowRange> wanted);

}  // namespace duet
