// Writes a tape's instructions, and works out at once those on constants.
#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include "engine/arithmetic/tape.h"

namespace duet {

inline FieldId FieldOfType(Type type) { return type == kGf128 ? FieldId::kBinary : FieldId::kPrime; }

// In gf128, a negative number stands for its magnitude, so that -1 is 1.
Block ElementOf(const mpz_class& number, FieldId field = FieldId::kPrime);

class Recorder {
 public:
  using Multiples = std::vector<std::pair<Spot, mpz_class>>;

  const Instruction& operator[](Spot spot) const { return tape_.instructions[spot]; }

  // For an instruction whose rows and secrecy are set. Throws TooLarge, as do all the others.
  Spot Add(Instruction instruction);

  Spot Constant(const mpz_class& number, FieldId field = FieldId::kPrime);
  // There is at least one multiple.
  Spot Linear(const Multiples& multiples, const mpz_class& constant = 0);
  Spot Times(Spot a, Spot b);
  // There is at least one piece.
  Spot Gather(std::vector<ViewPiece> pieces);
  Spot Sum(Spot array, std::uint64_t rows, std::uint64_t group);
  Spot BitOf(Spot number, std::uint32_t bit);
  Spot Random(std::uint32_t bits, std::uint64_t rows);
  Spot Open(Spot value);

  void Output(Spot value, Audience audience);
  // Drops what no output needs, adds the proofs that input bits are bits, and puts the rest in order.
  Tape Finish() &&;

 private:
  // Takes its field, rows and secrecy from its terms.
  Spot Derive(Instruction instruction);
  Spot Combine(FieldId field, const std::vector<Term>& terms, Block constant);

  Tape tape_;
  std::uint64_t steps_ = 0;
};

}  // namespace duet
