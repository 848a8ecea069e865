// A job as straight-line arithmetic on vectors of field elements, in the order in which it runs. An instruction makes
// one vector, which later ones name by its place. A vector of one row serves every row. Nothing in a tape depends on
// the CPU or on timing, and its size does not depend on the rows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/crypto/field.h"
#include "engine/ir/computation.h"

namespace duet {

// Of instructions and their operands together.
inline constexpr std::uint64_t kMaxTapeSteps = 1 << 22;
// Of all the vectors together, with a random number as a row for each of its bits.
inline constexpr std::uint64_t kMaxTapeRows = std::uint64_t{1} << 36;

using Spot = std::uint32_t;

enum class Opcode : std::uint8_t {
  // With no operand.
  kPublic,  // The bits of output `detail` of the tape's work in the clear, as a number.
  kRandom,  // A number of `detail` bits that neither party knows.
  kMask,    // An element that only party `detail` knows.

  kLinear,  // The terms, plus the constant.
  kScale,   // The first operand times the second, which is public.
  kGather,  // The pieces, one after another.
  kSum,     // Of each `detail` rows.
  kBitOf,   // Bit `detail` of a public operand.
  kZero,    // The next check fails unless the operand is zero. It makes no vector.

  // These take an exchange.
  kInput,  // Of input `detail`: its `bit`, or all of it if it is a field's.
  kMultiply,
  kOpen,  // `detail` is the Audience of an output. Otherwise it is zero, and a random number hides the operand.
};

struct Term {
  Spot spot;
  Block factor = kFieldOne;
};

struct Instruction {
  Opcode code;
  FieldId field = FieldId::kPrime;
  bool is_public = false;
  std::uint64_t rows = 1;
  std::vector<Term> terms;
  std::vector<ViewPiece> pieces;  // Their nodes are places, and their steps may be 2.
  Block constant{};
  std::uint32_t detail = 0;
  std::optional<std::uint32_t> bit;

  // Twice its round, and one more if it is exchanged. See rounds.h.
  std::uint32_t phase = 0;
  // The last instruction that reads it, or past the end for an output.
  Spot last_use = 0;

  bool is_exchanged() const { return code >= Opcode::kInput; }
  bool is_constant() const { return code == Opcode::kLinear && terms.empty(); }
};

void ForEachOperand(auto& instruction, const auto& visit) {
  for (auto& term : instruction.terms) visit(term.spot);
  for (auto& piece : instruction.pieces) visit(piece.node);
}

// The output is the low bits of a public vector, less the mask if there is one.
struct TapeOutput {
  Spot value;
  std::optional<Spot> mask;
};

struct Tape {
  std::optional<Computation> clear;  // What follows from public inputs alone.
  std::vector<Instruction> instructions;
  std::vector<TapeOutput> outputs;
};

}  // namespace duet
