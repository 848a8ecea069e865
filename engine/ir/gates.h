// The meaning of a graph's operations: the row-by-row ones as gates, and the others as row-by-row ones.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/circuit/builder.h"
#include "engine/ir/graph.h"

namespace duet {

// For a constant or a row-by-row operation. `nodes` is where its operands' types are found.
Word Lower(Builder& builder, std::span<const GraphNode> nodes, const GraphNode& node, std::span<const Word> operands);

// Whether it computes with floats, rather than only moves them.
bool IsOnFloats(std::span<const GraphNode> nodes, const GraphNode& node);

// About how many gates that makes, without making them. It is never less than the wires that hold the result.
std::uint64_t EstimateGates(std::span<const GraphNode> nodes, const GraphNode& node);

// A reduction is a tree over neighbouring rows. What it carries up is a value, and for an index the bits of it so far.
using Partial = std::vector<NodeId>;
Partial StartPartial(Graph& graph, Op op, NodeId row);
// Each of the two covers up to 2^level rows, and `left` comes first. The result is the last of its nodes.
Partial Combine(Graph& graph, Op op, std::uint32_t level, const Partial& left, const Partial& right);

// One cell of edit distance: from two elements and the differences down and across that reach it, those that leave it.
std::array<NodeId, 2> EditCell(Graph& graph, NodeId a, NodeId b, NodeId down, NodeId across);

// One pair of a network. From its lower row, its higher row and, for kSwitchRows, its bit: the two rows as it leaves
// them, and whether it swapped them.
std::array<NodeId, 3> NetworkCell(Graph& graph, const GraphNode& network, std::span<const NodeId> inputs);

}  // namespace duet
