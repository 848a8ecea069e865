// Adds operations that send messages to a graph, with the nodes that hand them their operands and join their results.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/ir/graph.h"
#include "engine/sets/session.h"

namespace duet {

// Each of these packs its columns into one array, in just the bits that may be set, and gives them back in their types.

// `node` is a permute or a spread, with the rows of its result and all its operands but the last.
std::vector<NodeId> MovedByOts(Graph& graph, GraphNode node, std::span<const NodeId> columns);

// A match's results, for each of the querier's bins.
struct MatchedBins {
  NodeId order;  // These two tell which of the querier's rows each bin stands for. See sets/key_groups.h.
  NodeId ends;
  NodeId found;
  std::vector<NodeId> payloads;  // They are zero where the key is not found.
};
// `keys` and `table_keys` are copies of one width, each at one party. The payloads are the table's owner's or public.
MatchedBins Match(Graph& graph, NodeId keys, NodeId table_keys, std::span<const NodeId> payloads,
                  std::uint32_t statistical_bits);
// Whether the table has each key, at the keys' owner.
NodeId Intersect(Graph& graph, NodeId keys, NodeId table_keys, std::uint32_t statistical_bits);

// The bits that some columns take when they are packed.
std::uint32_t PackedBits(const Graph& graph, std::span<const NodeId> columns);

// Work of the querier's alone, on a column that it knows. The result has a row for each bin.
NodeId TotalsByBin(Graph& graph, const MatchedBins& bins, NodeId column);
NodeId FirstsByBin(Graph& graph, const MatchedBins& bins, NodeId column);
// A spread's `ends`, from each row's bin. Those are u32s, in order, that one party has.
NodeId EndsOfGroups(Graph& graph, NodeId sorted_bins, std::uint64_t bins);
// For each of a party's rows, the total of the rows with its key.
NodeId TotalsByKey(Graph& graph, NodeId keys, NodeId column);

}  // namespace duet
