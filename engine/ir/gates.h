// The meaning of the row-by-row operations, as gates.
#pragma once

#include <span>

#include "engine/circuit/builder.h"
#include "engine/ir/graph.h"

namespace duet {

// For a constant or a row-by-row operation. `nodes` is where its operands' types are found.
Word Lower(Builder& builder, std::span<const GraphNode> nodes, const GraphNode& node, std::span<const Word> operands);

// Whether a node computes with floats, rather than only moves them.
bool IsOnFloats(std::span<const GraphNode> nodes, const GraphNode& node);

// About how many gates Lower makes, without making them. It is never less than the wires that hold the result.
std::uint64_t EstimateGates(std::span<const GraphNode> nodes, const GraphNode& node);

// Of all the different circuits of one job, by estimate.
inline constexpr std::uint64_t kMaxPlanGates = 1 << 26;
// Throws BadInput past that limit.
void CheckGatesOfJob(std::uint64_t gates);

// Of a kField or a kCallResult: where in its operand its bits start.
std::uint32_t FirstBitOf(std::span<const GraphNode> nodes, const GraphNode& node);

}  // namespace duet
