// A party's work on its own rows in groups of equal keys, before and after a match. It runs in the clear.
//
// The partner sees how long this takes. The rows are visited in an order that is random whatever the keys, and no step
// branches on a group's size.
#pragma once

#include <span>

#include "engine/operators/plan_builder.h"

namespace duet {

// The `order` and the `ends` of sets/key_groups.h, which outlive it.
class Groups {
 public:
  Groups(const ClearRows& order, const ClearRows& ends);

  std::span<const std::uint32_t> order() const { return order_; }
  std::span<const std::uint32_t> ends() const { return ends_; }
  // For each group: the total of its rows modulo 2^width, for a width of up to 128 bits.
  SharedRows Totals(const ClearRows& column) const;
  // For each group: its first row, or any row if it has none.
  SharedRows Firsts(const ClearRows& column) const;

 private:
  std::array<LaneBuffer, 2> buffers_;
  std::span<const std::uint32_t> order_;
  std::span<const std::uint32_t> ends_;
};

inline constexpr std::uint32_t kWidestGroupTotal = 128;

// Runs group_totals, group_firsts or group_ends.
class GroupOperator final : public Operator {
 public:
  GroupOperator(PlanBuilder& builder, NodeId id);

  std::uint64_t scratch_bytes() const override { return scratch_bytes_; }
  void RunAhead(ClearRegisters& clear) const override;

 private:
  Op op_;
  std::uint64_t scratch_bytes_ = 0;
};

}  // namespace duet
