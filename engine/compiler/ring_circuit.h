// The part of a circuit that works on additive shares, one word for each row. It runs level by level beside the
// circuit's Boolean gates, so that whatever is independent shares a round: first a level's local gates, then its XORs,
// and then its ANDs and exchanged gates together.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/circuit/compiler.h"

namespace duet {

inline constexpr std::uint32_t kWidestRing = 128;

// The bits of a word above a gate's width hold anything.
enum class RingOp : std::uint32_t {  // NOLINT(performance-enum-size): a RingGate has no padding to hash.
  // Local. Each side works on its own shares.
  kPack,      // The terms' bits, each at its weight.
  kUnpack,    // A share into the terms' bits, at the sides in `parties`. The others get zeros.
  kConstant,  // `number`, at party 0.
  kAdd,
  kSubtract,
  kScale,  // By `number`.
  kTimes,  // One share by the other.
  kKeep,   // The bits that `number` has.
  // Local, and between a batch and its rows of a register. `number` is the place of the circuit's load or sink.
  kLoad,  // The rows that are not in ring words come from the terms, as in kPack.
  kStore,
  kStoreTotal,        // Adds all the rows to the register's one row.
  kStoreRunningSums,  // Each row gets the sum of the rows up to it, those of earlier batches included.
  // Exchanged.
  kMultiply,
  kFromBits,  // `number`, plus each term's XOR-shared bit times its weight.
  kBitTimes,  // The sum of each term's XOR-shared bit times its party's share of `left`.
};

std::size_t OperandCount(RingOp op);
// Whether the gate writes a slot of words.
bool HasResult(RingOp op);
std::string_view RingOpName(RingOp op);

struct RingGate {
  RingOp op;
  std::uint32_t width;
  Slot left = 0;
  Slot right = 0;
  Slot out = 0;
  std::uint32_t parties = 0;  // Bit n is party n.
  std::uint32_t first_term = 0;
  std::uint32_t terms = 0;
  __uint128_t number = 0;

  bool is_exchanged() const { return op >= RingOp::kMultiply; }
};

// A Boolean slot. In an exchanged gate it takes one OT, of which `party` is the sender.
struct RingTerm {
  Slot slot;
  std::uint32_t party;
  std::uint64_t shift;  // How many of the weight's lowest bits are zero. An OT's message leaves those out.
  __uint128_t weight;
};

// The weight is not zero.
inline RingTerm WeightedTerm(Slot slot, std::uint32_t party, __uint128_t weight) {
  const auto low = static_cast<std::uint64_t>(weight);
  const int shift = low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<std::uint64_t>(weight >> 64));
  return {.slot = slot, .party = party, .shift = static_cast<std::uint64_t>(shift), .weight = weight};
}

struct RingLevel {
  std::uint32_t local;
  std::uint32_t exchanged;
};

// Empty in a circuit that has no additive values.
struct RingCircuit {
  std::vector<RingGate> gates;
  std::vector<RingTerm> terms;
  std::vector<RingLevel> levels;  // As many as the Boolean gates have.
  std::uint32_t slots = 0;
  std::uint32_t words = 0;  // Of 64 bits, for each row, with all that the widest exchange holds.
  bool is_wide = false;     // A gate has more than 64 bits, so every slot has 128.

  std::span<const RingTerm> TermsOf(const RingGate& gate) const {
    return std::span(terms).subspan(gate.first_term, gate.terms);
  }
};

// The gates of one level, in the order in which they run.
struct MixedLevel {
  std::span<const RingGate> local;
  std::span<const SlotGate> xors;
  std::span<const SlotGate> ands;
  std::span<const RingGate> exchanged;
};

// `ring` may be null or empty.
void ForEachLevel(const CompiledCircuit& circuit, const RingCircuit* ring, const auto& visit) {
  std::span<const SlotGate> gates = circuit.gates;
  std::span<const RingGate> ring_gates = ring != nullptr ? ring->gates : std::span<const RingGate>();
  const auto take = [](auto& rest, std::size_t count) { return std::exchange(rest, rest.subspan(count)).first(count); };
  for (std::size_t index = 0; const Level& level : circuit.levels) {
    const RingLevel beside = ring_gates.empty() ? RingLevel{} : ring->levels[index++];
    visit(MixedLevel{take(ring_gates, beside.local), take(gates, level.xors), take(gates, level.ands),
                     take(ring_gates, beside.exchanged)});
  }
}

// Before it is compiled, a gate's operands are earlier gates, and a term is a wire of a Boolean circuit. That circuit's
// inputs from `first_unpacked` on are those that kUnpack writes.
struct MixedCircuit {
  CompiledCircuit boolean;
  RingCircuit ring;
};
MixedCircuit CompileMixed(const Circuit& circuit, Wire first_unpacked, RingCircuit draft);

}  // namespace duet
