// Moves a shared array in a way that one party, the router, knows alone. switches.h has the protocol. Each party ends
// with its new shares in words, which later circuits XOR.
#pragma once

#include "engine/operators/plan_builder.h"
#include "engine/operators/switches.h"

namespace duet {

class SwitchingOperator : public Operator {
 public:
  std::uint64_t scratch_bytes() const override;
  bool sends_messages() const override { return true; }
  void PriceMessages(Party party, Cost& cost) const override;
  void RunMessages(const Exchange& exchange) const override;

 protected:
  // The node's first operand is the router's, and its last is the array, which is joint or the other party's.
  SwitchingOperator(PlanBuilder& builder, NodeId id);
  // At the router: writes a bit for each of the network's switches.
  virtual void WriteSettings(ClearRegisters& clear, std::uint64_t* settings) const = 0;

  SwitchNetwork network_;
  Register array_;

 private:
  WordRows SharesOfArray(const Exchange& exchange) const;

  Owner router_;
};

// By the swaps of a permuter.
class PermuteOperator final : public SwitchingOperator {
 public:
  PermuteOperator(PlanBuilder& builder, NodeId id);

 private:
  void WriteSettings(ClearRegisters& clear, std::uint64_t* settings) const override;

  RowNetwork permuter_;
};

// From a match's bins to the querier's rows, of which several may have one bin. A permuter takes each bin to the first
// place of its group of rows, its value is copied down the group, and a second permuter takes each place to its row.
// If the keys are distinct, one permuter does it all.
class SpreadOperator final : public SwitchingOperator {
 public:
  SpreadOperator(PlanBuilder& builder, NodeId id);
  std::uint64_t scratch_bytes() const override;

 private:
  void WriteSettings(ClearRegisters& clear, std::uint64_t* settings) const override;

  bool has_distinct_keys_;
};

// The switches of a spread.
SwitchNetwork SpreadNetwork(std::uint64_t bins, std::uint64_t rows, const LookupAttribute& lookup);

}  // namespace duet
