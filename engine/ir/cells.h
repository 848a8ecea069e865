// The meaning of the operations that are not row by row, in terms of those that are. Every way of running a graph takes
// it from here.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/ir/computation.h"

namespace duet {

// A reduction is a tree over neighbouring rows. What it carries up is its operands' values, and for an index the bits
// of that so far. At the top, a reduction with one result takes the last of them.
using Partial = std::vector<NodeId>;
Partial StartPartial(Graph& graph, Op op, std::vector<NodeId> row);
// Each of the two covers up to 2^level rows, and `left` comes first.
Partial Combine(Graph& graph, Op op, std::uint32_t level, const Partial& left, const Partial& right);

// Adds a scan as log n passes over the whole array. A float's rounding would differ from that of the scan's network.
NodeId ScanByDoubling(Graph& graph, Op op, NodeId array);

// With row-by-row work on views in place of the reductions and scans that `unrolls` picks.
Computation UnrollTrees(const Computation& computation, bool (*unrolls)(const GraphNode& node));

// The work that is repeated for each pair of a network or each cell of a table. Its first nodes are its inputs.
struct Cell {
  Graph graph;
  std::vector<NodeId> outputs;
};

// An anti-diagonal of a wavefront's table. The columns are held last first, so that both places rise along it.
struct Diagonal {
  std::uint64_t first_row;
  std::uint64_t first_column;
  std::uint64_t cells;
};
Diagonal DiagonalOf(std::uint64_t rows, std::uint64_t columns, std::uint64_t index);

// From the wavefront's two elements and the differences down and across that reach a cell, those that leave it.
Cell WavefrontCell(const Graph& graph, const GraphNode& wavefront);

// The inputs are a pair's lower row, its higher row and, if it ReadsPairs, its bool. The outputs are the two rows and,
// if it RecordsSwaps, the swap. An output that is its input does not change.
Cell NetworkCell(const Graph& graph, const GraphNode& network);

}  // namespace duet
