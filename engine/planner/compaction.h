// compact and repeat as a butterfly, which compares nothing (compare Goodrich 2011, and ORCompact of Sasy, Johnson and
// Goldberg 2022).
//
// Layer k gives each kept row bit k of its place in the result. Before it, the kept rows that lie 2^k apart are bound
// for consecutive places among theirs, so two that are paired never want the same side, and a row's side is the parity
// of those before it. That is only XORs. Once a block has room for all the rows that are wanted, a layer keeps the
// earlier of each pair. So a row takes log2(wanted) / 2 + 1 swaps, however long the table is.
//
// The swaps are found from the flags alone, so they stay with the flags' owner. The columns then follow them together.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

// The columns are integers, and keep their types. No array is empty. The results are those of the node.
std::vector<NodeId> ExpandCompact(Graph& graph, NodeId keeps, const std::vector<NodeId>& columns, std::uint64_t rows);
// The rows that have copies are compacted, go backward through a butterfly to the places of their first copies, and are
// carried down from there.
std::vector<NodeId> ExpandRepeat(Graph& graph, NodeId counts, const std::vector<NodeId>& columns, std::uint64_t rows,
                                 std::uint32_t number_bits);

}  // namespace duet
