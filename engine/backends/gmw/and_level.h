// One level of ANDs on XOR shares: its wide ANDs with OTs, where those were chosen, and the rest with Beaver's triples.
// See gmw.h for its messages.
#pragma once

#include <span>

#include "engine/backends/gmw/wide_level.h"
#include "engine/runtime/backend.h"
#include "engine/values/bit_matrix.h"

namespace duet {

class AndLevel {
 public:
  // Both outlive it.
  AndLevel(const WideChoice& choice, const Context& context) : context_(context), choice_(choice), wide_(context) {}

  // Adds the bytes, flights, correlations and memory of all of a plan's levels.
  static void Price(const Plan& plan, Party party, WideAndsByOts when, Cost& cost);

  // Takes the correlations and reads the gates' operands. `gates` are the ANDs of a level of `part`.
  void Mask(const BitMatrix& slots, const WiredCircuit& part, std::span<const SlotGate> gates, std::uint64_t rows);
  // In one flight with the messages of the level's other work.
  void Exchange(Bytes more_out = {}, MutableBytes more_in = {});
  // A gate's output may take the slot of an earlier one's operand, so none is written until now.
  void Unmask(BitMatrix& slots);

 private:
  // These are for the gates that take triples.
  static std::uint64_t MessageBytes(std::uint64_t ands) { return DivideRoundingUp(2 * ands, 8); }
  void MakeRoom(std::uint64_t ands);
  void MaskWithTriples(const BitMatrix& slots);
  void UnmaskWithTriples(BitMatrix& slots);
  // Moves the next triples of the supply to the start of `level_`.
  void TakeTriples();

  const Context& context_;
  const WideChoice& choice_;
  WideLevel wide_;
  Bytes wide_message_;
  std::span<const SlotGate> gates_;  // Those that take triples.
  std::uint64_t rows_ = 0;
  std::uint64_t ands_ = 0;
  BitTriples level_{0};
  SecretArray<std::uint64_t> ours_{0};
  SecretArray<std::uint64_t> theirs_{0};
  SecretArray<std::uint64_t> e_{0};
};

}  // namespace duet
