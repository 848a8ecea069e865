#include "engine/operators/arithmetic.h"

#include <algorithm>
#include <utility>

#include "engine/arithmetic/encoding.h"
#include "engine/arithmetic/tape_printer.h"
#include "engine/arithmetic/tape_verifier.h"

namespace duet {

ArithmeticOperator::ArithmeticOperator(Tape tape) : Operator({"arithmetic", 0}), tape_(std::move(tape)) {
  Verify(tape_);
  for (const Instruction& instruction : tape_.instructions)
    description_.rows = std::max(description_.rows, instruction.rows);
  description_.work = fmt::format("{} instructions", tape_.instructions.size());
}

void ArithmeticOperator::AddToHash(Hasher& hasher) const { hasher.Add(HashOf(tape_)); }

std::string ArithmeticOperator::Listing() const { return Print(tape_); }

const Tape* TapeOf(const Plan& plan) {
  const auto* only =
      plan.operators.size() == 1 ? dynamic_cast<const ArithmeticOperator*>(plan.operators[0].op.get()) : nullptr;
  return only != nullptr ? &only->tape() : nullptr;
}

}  // namespace duet
