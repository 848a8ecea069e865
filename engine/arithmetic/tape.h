// Straight-line arithmetic on vectors of shares, in the order in which it runs. An instruction makes one vector, which
// later ones name by its place. A vector of one row serves every row. Nothing in a tape depends on the CPU or on
// timing, and its size does not depend on the rows.
//
// Each instruction has a domain: a field, or the ring of the integers modulo a power of two. A tape in fields is a
// whole job, which `spdz` runs. A tape in rings is the additive part of a circuit: like the circuit's Boolean gates it
// is written for one row, and `additive` runs it on batches.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/circuit/slot_gate.h"
#include "engine/crypto/field.h"
#include "engine/ir/computation.h"

namespace duet {

// Of instructions and their operands together.
inline constexpr std::uint64_t kMaxTapeSteps = 1 << 22;
// Of all the vectors together, with a random number as a row for each of its bits.
inline constexpr std::uint64_t kMaxTapeRows = std::uint64_t{1} << 36;
inline constexpr std::uint32_t kWidestRing = 128;

using Spot = std::uint32_t;

// Each has a row in the table in tape.cc.
enum class Opcode : std::uint8_t {
  // In every domain.
  kLinear,  // The terms, plus the constant.
  kScale,   // The first operand times the second, which each side has whole.
  kSum,     // Of each `detail` rows. In a ring, those are all the rows of a batch.
  kMultiply,

  // In fields.
  kPublic,  // The bits of output `detail` of the tape's work in the clear, as a number.
  kRandom,  // A number of `detail` bits that neither party knows.
  kMask,    // An element that only party `detail` knows.
  kGather,  // The pieces, one after another.
  kBitOf,   // Bit `detail` of a public operand.
  kZero,    // The next check fails unless the operand is zero.
  kInput,   // Of input `detail`: its `bit`, or all of it if it is a field's.
  kOpen,    // `detail` is the Audience of an output. Otherwise it is zero, and a random number hides the operand.

  // In rings. The bits of a share above its ring's width hold anything, so a wider operand serves as it is.
  kKeep,      // The lowest `detail` bits of each side's share.
  kPack,      // Each side's own bits of the wires, each at its weight.
  kUnpack,    // Writes each side's share to the wires, if it is in the Audience `detail`, and otherwise zeros.
  kFromBits,  // The constant, plus each wire's XOR-shared bit times its weight.
  kBitTimes,  // The sum of each wire's XOR-shared bit times its sender's share of the operand.
  kLoad,      // The circuit's load `detail`. The rows that are not in ring words come from the wires, as in kPack.
  kStore,     // To the circuit's sink `detail`. A batch's kSum is added to those of the earlier batches.
  kStoreRunningSums,  // Each row of sink `detail` gets the sum of all the rows up to it.
};

struct OpcodeInfo {
  enum class Domains : std::uint8_t { kAll, kFields, kRings };
  enum class Wires : std::uint8_t { kNone, kRead, kWritten };

  Opcode code;
  std::string_view name;
  Domains domains = Domains::kAll;
  std::optional<std::size_t> terms = 0;  // With none, it takes any number.
  Wires wires = Wires::kNone;
  std::string_view detail;  // How a listing shows `detail`, as a format.
  bool has_result = true;   // An instruction that makes no vector is there for its effect, and is never dropped.
  bool is_exchanged = false;
};

// Throws InternalError for a number that is no opcode.
const OpcodeInfo& InfoOf(Opcode code);

struct Term {
  Spot spot;
  Block factor = kFieldOne;
};

// A Boolean wire of the circuit that a tape is part of, which becomes a slot when the circuit is compiled.
struct WireTerm {
  Wire wire;
  Party sender;         // Of the one OT that it takes in an exchanged instruction.
  std::uint32_t shift;  // How many of the weight's lowest bits are zero. An OT's message leaves those out.
  __uint128_t weight;
};

// The weight is not zero.
WireTerm WeightedWire(Wire wire, __uint128_t weight, Party sender = Party::k0);

struct Instruction {
  Opcode code;
  Type domain = kFp;  // kFp, kGf128 or a ring.
  bool is_public = false;
  std::uint64_t rows = 1;
  std::vector<Term> terms;
  std::vector<ViewPiece> pieces;  // Their nodes are places, and their steps may be 2.
  std::vector<WireTerm> wires;
  Block constant{};
  std::uint32_t detail = 0;
  std::optional<std::uint32_t> bit;

  // Twice its round, and one more if it is exchanged. See schedule.h.
  std::uint32_t phase = 0;
  // The last instruction that reads it, or past the end for an output.
  Spot last_use = 0;
  // In a compiled circuit, where its vector is held.
  Slot slot = 0;

  const OpcodeInfo& info() const { return InfoOf(code); }
  bool is_exchanged() const { return info().is_exchanged; }
  bool is_constant() const { return code == Opcode::kLinear && terms.empty(); }
  // Its domain is no ring.
  FieldId field() const { return domain == kGf128 ? FieldId::kBinary : FieldId::kPrime; }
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

// A circuit's tape has instructions alone.
struct Tape {
  std::optional<Computation> clear;  // What follows from public inputs alone.
  std::vector<Instruction> instructions;
  std::vector<TapeOutput> outputs;
};

}  // namespace duet
