// Turns row-by-row nodes into the steps that compute them on machine words.
//
// Most nodes are one step. But exact arithmetic widens its operands, and wide lanes are slow. So a wide sum,
// difference, product or choice of narrow values is kept in two narrow words where that is enough: the value wrapped to
// N bits, and how many times 2^N it is above that. A cast back down is then the first word, and a value overflows if
// the second is not zero.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/ir/graph.h"
#include "engine/ir/word_kernels.h"

namespace duet {

using StepId = std::uint32_t;

struct WordStep {
  enum class Kind : std::uint8_t { kInput, kConstant, kKernels, kGates };

  Kind kind;
  std::uint32_t width;
  bool is_uniform = false;  // Every row has the same value.
  std::vector<StepId> operands;
  NodeId node = 0;   // Of an input, or whose gates these are.
  mpz_class number;  // Of a constant.
  // Only a pack has several, and then each reads the operand at its own place.
  std::vector<WordCall> calls;
};

struct WordSteps {
  std::vector<WordStep> steps;  // An operand comes before its users. The roots may not need them all.
  std::vector<StepId> roots;
};

// The graph has only inputs, constants and row-by-row nodes. Unless the roots are arrays, each input may differ from
// row to row.
WordSteps WordStepsOf(const Graph& graph, std::span<const NodeId> roots, Timing timing);

// The calls that compute a row-by-row node from its operands, in order. There are none if only its gates can.
std::vector<WordCall> WordCallsFor(const Graph& graph, const GraphNode& node, Timing timing);

}  // namespace duet
