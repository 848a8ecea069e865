// The last operator of a semi-honest plan, whose outputs are XOR shares or additive ones.
//
//   each side -> the other   its shares of the outputs that the other learns, both at once
//
// A value takes whole bytes, but an array of single bits takes eight rows to a byte.
//
// For an output that leaves as shares, the plan has taken away a fresh random mask of party 0's. What is left is opened
// to party 1 as its share, and the mask is party 0's. So the two are uniform, whatever shares the protocol ended with.
//
// A party that is sent no share of an output holds only its own, and a job that stops before this step reveals nothing.
#pragma once

#include <memory>

#include "engine/runtime/operator.h"

namespace duet {

class OpenOperator final : public Operator {
 public:
  explicit OpenOperator(std::shared_ptr<const Computation> computation);

  std::uint64_t scratch_bytes() const override { return computation_->OutputBytes(); }
  bool sends_messages() const override { return true; }
  void PriceMessages(Party party, Cost& cost) const override;
  void RunMessages(const Exchange& exchange) const override;

 private:
  std::shared_ptr<const Computation> computation_;
};

}  // namespace duet
