// What the protocols that run a plan with bound inputs (planner/binding.h) have in common.
#pragma once

#include "engine/crypto/bits.h"
#include "engine/runtime/backend.h"
#include "engine/runtime/batches.h"

namespace duet {

class BoundBackend : public Backend {
 public:
  // Shares carry no MAC.
  std::string WhyUnsupported(const Computation& computation) const override;
  std::span<const PlanTarget> targets() const override;
};

// Writes all of an owner's bits, in the order in which the batches take them, to `bits` from `at` on.
void TakeFedBits(const Plan& plan, const Batching& batching, const Values& inputs, Owner owner, const Context& context,
                 Bits& bits, std::uint64_t at = 0);
Bits FedBitsOf(const Plan& plan, const Batching& batching, const Values& inputs, Owner owner, const Context& context);

// The program's outputs, from the bits that this party has learned. A false verdict is a failed check.
Values CheckedOutputs(const Bits& bits, const Plan& plan, const Batching& batching, const Context& context);

}  // namespace duet
