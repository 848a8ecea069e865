// A party's order of its own rows, sorted or random, and the two things that it makes of one: its own columns in that
// order, and the swaps of a permuter for the others. They run in the clear.
//
// The partner sees how long they take. labelled_rows.h and permuter_router.h say why that does not show the keys or the
// order.
#pragma once

#include <optional>

#include "engine/operators/plan_builder.h"

namespace duet {

class OrderOperator final : public Operator {
 public:
  // With no keys, the order is random.
  OrderOperator(const std::vector<Register>& registers, std::optional<RegisterId> keys, RegisterId order);

  std::uint64_t scratch_bytes() const override;
  void RunAhead(ClearRegisters& clear) const override;

 private:
  std::uint32_t key_bits_;
};

class MoveOperator final : public Operator {
 public:
  MoveOperator(PlanBuilder& builder, NodeId id);

  std::uint64_t scratch_bytes() const override;
  void RunAhead(ClearRegisters& clear) const override;

 private:
  bool backward_;
};

class RouteOperator final : public Operator {
 public:
  RouteOperator(PlanBuilder& builder, NodeId id);

  std::uint64_t scratch_bytes() const override;
  void RunAhead(ClearRegisters& clear) const override;

 private:
  std::uint64_t pairs_;
};

}  // namespace duet
