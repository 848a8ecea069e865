// Row-by-row operations on lanes of machine words (values/clear_rows.h). Each gives the same bits as its gates do.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

struct WordCall;
// Sets `rows` lanes of `out`, which overlaps no operand.
using WordKernel = void (*)(const WordCall& call, std::size_t rows);

struct WordCall {
  WordKernel kernel;
  std::array<NodeId, 3> operands;  // An operation that has fewer repeats its last.
  std::uint32_t width;             // Of the result.
  std::uint32_t operand_width;     // Of the first operand.
  bool is_signed = false;          // The operand is, or for a cast from a float, the result.
  std::uint32_t shift = 0;         // The first bit of a field, the place of a part of a pack, or the bits of a range.
  bool allows_negative = false;    // The range has as many values below zero as from zero up.

  // Whoever runs it fills these in.
  std::array<const std::uint8_t*, 3> in{};
  std::uint8_t* out = nullptr;
};

// Whether somebody who must not learn the values can see how long the work takes.
enum class Timing : std::uint8_t { kUnseen, kSeen };

// The calls that compute a row-by-row node, in order. There are none if only its gates can: for integers of more than
// 128 bits, fields, ciphers and Bristol circuits. Nor are there for a division or a square root whose time is seen,
// since a CPU takes longer for some operands than for others.
std::vector<WordCall> WordCallsFor(const Graph& graph, const GraphNode& node, Timing timing);

}  // namespace duet
