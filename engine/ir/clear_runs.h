// What scan_runs, compact and repeat mean. Each is one pass over a column, whose steps do not branch on a value and
// which touches every row in order, so a party also runs these on its own secrets.
//
// The operands and the results are those of the node.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/ir/combiner.h"
#include "engine/ir/graph.h"

namespace duet {

std::vector<SharedRows> ScanRunsOfRows(std::span<const SharedRows> operands, std::span<const Combiner> combiners);
std::vector<SharedRows> CompactRows(std::span<const SharedRows> operands, std::uint64_t rows);
// A copy's number wraps at `number_bits`.
std::vector<SharedRows> RepeatRows(std::span<const SharedRows> operands, std::uint64_t rows, std::uint32_t number_bits);

// The most that a compact or a repeat holds, beside its operands and its results.
std::uint64_t BytesOfMovingRows(const Graph& graph, const GraphNode& node);

}  // namespace duet
