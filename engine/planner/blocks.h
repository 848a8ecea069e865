// Fetches a few blocks of neighbouring rows from a long table, without showing which.
//
// The j-th flagged block is bound for lane j of K, a power of two. The first log K layers of a butterfly take it to a
// place that is j modulo K, and no two blocks meet on the way, since they keep their order. One select for each block
// then empties each lane. So a row is moved (log K) / 2 + 1 times, however long the table is, and nothing is compared.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "engine/ir/graph.h"
#include "engine/ir/table.h"

namespace duet {

struct BlockShape {
  std::uint64_t rows_each;  // A power of two.
  std::uint64_t blocks;     // The last may be short.
  std::uint64_t wanted;

  // How many rows a fetch selects or swaps.
  std::uint64_t Moves() const;
};

// Blocks in which `wanted` rows can be looked for, unless the table is too short for that to pay.
std::optional<BlockShape> BlocksFor(std::uint64_t rows, std::uint64_t wanted);

// An unsigned array, filled up to that length with rows whose bits are all set.
NodeId PaddedWithOnes(Graph& graph, NodeId array, std::uint64_t rows);

// The blocks whose rows of `flags` are true, in order, of which there are at most as many as are wanted. The result has
// room for that many, and the rows that are left have all their bits set. The columns are unsigned.
ColumnTable FlaggedBlocks(Graph& graph, const ColumnTable& rows, NodeId flags, const BlockShape& shape);

// Moves unsigned columns together where that shows nobody more. `move` gets one array for each owner that the columns
// have once `mover` has had a part in them.
ColumnTable MovedAsOne(Graph& graph, const ColumnTable& rows, Owner mover, const std::function<NodeId(NodeId)>& move);

}  // namespace duet
