// One level of ANDs on XOR shares, with Beaver's triples. See gmw.h for its messages.
#pragma once

#include <span>

#include "engine/runtime/backend.h"
#include "engine/values/bit_matrix.h"

namespace duet {

class AndLevel {
 public:
  AndLevel(const Plan& plan, const Context& context);

  static std::uint64_t MessageBytes(std::uint64_t ands) { return DivideRoundingUp(2 * ands, 8); }

  // Takes the triples, reads the gates' operands, and returns this side's message.
  Bytes Mask(const BitMatrix& slots, std::span<const SlotGate> gates, std::uint64_t rows);
  // Where the peer's goes.
  MutableBytes incoming() { return AsMutableBytes(theirs_).first(MessageBytes(ands_)); }
  // A gate's output may take the slot of another's operand, so none is written until now.
  void Unmask(BitMatrix& slots, std::span<const SlotGate> gates, std::uint64_t rows);

 private:
  // Moves the next triples of the supply to the start of `level_`.
  void TakeTriples();

  const Context& context_;
  std::uint64_t ands_ = 0;
  BitTriples level_;
  SecretArray<std::uint64_t> ours_;
  SecretArray<std::uint64_t> theirs_;
  SecretArray<std::uint64_t> e_;
};

}  // namespace duet
