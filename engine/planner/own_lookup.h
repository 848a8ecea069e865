// Lookups in which one party has both the keys and the table's keys, or in which those are public.
#pragma once

#include "engine/planner/lookup.h"

namespace duet {

// For columns that are in the clear too. It takes one sort of all the keys, whose time does not show them.
ColumnTable LookUpAlone(Ordering& ordering, NodeId keys, NodeId table_keys, const ColumnTable& columns);

// RowsByNumber for numbers that one party has, which it turns into the switches of a spread.
ColumnTable SpreadByNumber(Ordering& ordering, NodeId numbers, const ColumnTable& columns, LookupAttribute attribute);

}  // namespace duet
