// A party's own rows, grouped by key. Nothing here talks to the peer, and no time shows which keys repeat.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/values/clear_rows.h"

namespace duet {

struct RowsInGroups {
  SharedRows order;  // A permutation of the rows, as u32s: group after group, and random within a group.
  SharedRows ends;   // A u32 for each group: how many rows are in it and the groups before it.
};

// For each column of unsigned numbers, each row's total over all the rows with its key, modulo 2^width.
std::vector<SharedRows> TotalsByKey(const ClearRows& keys, std::span<const SharedRows> columns,
                                    const std::function<void()>& tick);
// The most that it holds at once, beside its results.
std::uint64_t MemoryOfTotalsByKey(std::uint64_t rows);

}  // namespace duet
