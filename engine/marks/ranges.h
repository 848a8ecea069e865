// What the checks need to know of each node of a front end's graph: how large its exact value can be, and which of its
// forms the outputs need.
//
// Sums, differences and products read exact operands as they are, and so do a select's choices and views, which only
// move them. Their low N bits are then those of arithmetic modulo 2^N, so a result that fits its type is the same
// either way. Every other reader uses an operand as a value of its type, which is where it is checked.
#pragma once

#include <span>
#include <vector>

#include "engine/ir/bounds.h"
#include "engine/ir/computation.h"

namespace duet {

// The bits, beside its sign, up to which an exact value of the type is followed. A larger one is marked.
constexpr std::uint32_t MostExactBits(Type type) { return 4 * type.width + 64; }

struct Range {
  Bounds bounds;          // Of an integer's exact value, or past MostExactBits if it may be that large.
  bool is_exact = false;  // It may lie outside its type.
  // Its readers want these.
  bool is_read = false;     // Its value modulo 2^N.
  bool is_checked = false;  // Whether it fits its type.
  // Its exact value, or else any that is larger than this, if it is. Zero if no reader takes it exact.
  mpz_class reach;

  bool is_live() const { return is_read || reach > 0; }
};

std::vector<Range> RangesOf(const Computation& computation);

// The operands that the node takes exact, if they are. For a view, the nodes that it shows.
std::vector<NodeId> ExactOperandsOf(const Graph& graph, const GraphNode& node);

// For an operation on tables: which of its results are read. The planner would move the others' columns for nothing.
std::vector<bool> ResultsRead(const Graph& graph, std::span<const Range> ranges, NodeId table);

}  // namespace duet
