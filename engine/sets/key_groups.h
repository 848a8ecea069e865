// A party's own rows, grouped by key. Nothing here talks to the peer, and no time shows which keys repeat.
#pragma once

#include "engine/values/clear_rows.h"

namespace duet {

struct RowsInGroups {
  SharedRows order;  // A permutation of the rows, as u32s: group after group, and random within a group.
  SharedRows ends;   // A u32 for each group: how many rows are in it and the groups before it.
};

}  // namespace duet
