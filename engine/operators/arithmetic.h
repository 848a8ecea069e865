// A whole job as arithmetic in fields. The back end that asks for it runs its tape, with rounds and checks of its own.
#pragma once

#include "engine/arithmetic/tape.h"
#include "engine/runtime/plan.h"

namespace duet {

class ArithmeticOperator final : public Operator {
 public:
  explicit ArithmeticOperator(Tape tape);

  const Tape& tape() const { return tape_; }
  void AddToHash(Hasher& hasher) const override;
  std::string Listing() const override;

 private:
  Tape tape_;
};

// The tape of a plan that is one such operator, and otherwise null.
const Tape* TapeOf(const Plan& plan);

}  // namespace duet
