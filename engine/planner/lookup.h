// lookup, as a merge of the two sides' sorted keys (compare Huang, Evans and Katz 2012), or as a scan of all pairs
// where one side has so few rows that this costs less.
//
// The table's first row with a key sorts ahead of all else with that key. After the merge its columns are carried down
// the run of equal keys, and then the merge and the sort of the keys are undone, so that no row's place is ever seen.
// For few keys, the table is first cut down to the blocks that could hold them (blocks.h). own_lookup.h has the ways
// for keys that are all in the clear.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "engine/planner/ordering.h"

namespace duet {

inline constexpr const char* kFoundColumn = "found";

// The rows of a lookup, on both its sides, if it compares only some bits of its texts' hashes, and otherwise 0. Only a
// joint lookup does: one in the clear would save no gates by it.
std::uint64_t RowsWithCutKeys(const Graph& graph, const GraphNode& lookup);

// The bits that a lookup keeps of such keys. A result is wrong only if a key matches a row by chance. The lookups of a
// job, in all its parts, have `all_rows` such rows, and share a chance of 2^-40 in proportion to theirs.
std::uint32_t CutKeyBits(const Graph& graph, const GraphNode& lookup, const mpz_class& all_rows);

// The keys, and the table's, each as one number of the same width. Of a text, only the lowest `text_bits` are kept.
std::array<NodeId, 2> PackedKeys(Graph& graph, std::span<const NodeId> keys, std::span<const NodeId> table_keys,
                                 std::uint32_t text_bits);

// About what ExpandLookup's circuits take, if each side sorts its own keys.
std::uint64_t EstimateLookupGates(const Graph& graph, const GraphNode& lookup);

// No array is empty.
struct LookupOperands {
  std::vector<NodeId> keys;
  std::vector<NodeId> table_keys;
  ColumnTable columns;
  std::uint32_t text_bits = kMaxIntegerBits;  // Of a key's text, only so many of the lowest bits are compared.
  LookupAttribute attribute;
};

// Whether each key is found, and then the table's columns at its row.
ColumnTable ExpandLookup(Ordering& ordering, const LookupOperands& lookup);

// The columns' rows with those numbers, which have at most 32 bits. A number past the last row gives zeros.
ColumnTable RowsByNumber(Ordering& ordering, NodeId numbers, const ColumnTable& columns, LookupAttribute attribute);

}  // namespace duet
