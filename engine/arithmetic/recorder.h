// Writes a tape's instructions, and works out at once those on constants.
#pragma once

#include <functional>
#include <initializer_list>
#include <utility>
#include <vector>

#include "engine/arithmetic/tape.h"

namespace duet {

// The field in which values of a type are held.
inline Type FieldOfType(Type type) { return type == kGf128 ? kGf128 : kFp; }

// In gf128, a negative number stands for its magnitude, so that -1 is 1.
Block ElementOf(const mpz_class& number, Type domain = kFp);

class Recorder {
 public:
  // Has it call `on_growth`, which may throw, before it passes the steps that it gave the last time.
  void CallOnGrowth(std::function<void(std::uint64_t steps)> on_growth) { on_growth_ = std::move(on_growth); }

  using Multiples = std::vector<std::pair<Spot, mpz_class>>;

  const Instruction& operator[](Spot spot) const { return tape_.instructions[spot]; }

  // For an instruction whose rows and secrecy are set. Throws TooLarge, as do all the others.
  Spot Add(Instruction instruction);

  Spot Constant(const mpz_class& number, Type domain = kFp);
  // The result is in `domain`, which may be a narrower ring than those of the operands.
  Spot Combine(Type domain, const std::vector<Term>& terms, Block constant = {});
  Spot Product(Type domain, Spot a, Spot b);
  // The result is in the domain of the first operand. Linear takes at least one multiple.
  Spot Linear(const Multiples& multiples, const mpz_class& constant = 0);
  Spot Times(Spot a, Spot b) { return Product((*this)[a].domain, a, b); }
  // There is at least one piece.
  Spot Gather(std::vector<ViewPiece> pieces);
  Spot Sum(Spot array, std::uint64_t rows, std::uint64_t group);
  Spot BitOf(Spot number, std::uint32_t bit);
  Spot Random(std::uint32_t bits, std::uint64_t rows);
  Spot Open(Spot value);

  void Output(Spot value, Audience audience);
  // Drops what no output needs, adds the proofs that input bits are bits, and puts the rest in order.
  Tape Finish() &&;
  // The instructions as they were written, for a circuit's compiler to schedule with its gates.
  Tape TakeUnscheduled() && { return std::move(tape_); }

 private:
  // Adds an instruction that takes its rows and secrecy from its terms.
  Spot Derive(Instruction instruction);

  Tape tape_;
  std::uint64_t steps_ = 0;
  std::uint64_t announced_steps_ = 0;
  std::function<void(std::uint64_t)> on_growth_;
};

}  // namespace duet
