// A party's sort of its own keys, or its random order, as the swaps of a permuter. It runs in the clear.
//
// The partner sees how long this takes. labelled_rows.h says why that does not show the keys or the order.
#pragma once

#include <optional>

#include "engine/operators/plan_builder.h"

namespace duet {

class RouteOperator final : public Operator {
 public:
  // With no keys, the order is random.
  RouteOperator(const std::vector<Register>& registers, std::uint64_t rows, std::optional<RegisterId> keys,
                RegisterId swaps);

  std::uint64_t scratch_bytes() const override;
  void RunAhead(ClearRegisters& clear) const override;

 private:
  std::uint64_t key_bytes_;
  std::uint64_t pairs_;
};

}  // namespace duet
