// The GMW protocol on authenticated shares (Nielsen, Nordholt, Orlandi, Burra 2012), in batches of rows sliced by bit.
// Malicious, with abort. Every wire is a ShortBit. Each side sends the other:
//
//   for each of its input bits   that bit, under a mask that it knows whole (bound/masked_inputs.h)
//   for each level of ANDs       its shares of d = x ^ a and e = y ^ b, for a triple (a, b, c), packed to the bit
//   after the last gate          a hash of the MACs of those shares
//   if the other's hash passed   its shares of the other's outputs, and a hash of their MACs
//
// The product is c ^ d y ^ e a. Until the first hash has passed, all that is opened is under a fresh pad, so a lie
// gains nothing. Whether a hash passes depends only on whether its sender lied, and so on no input.
#pragma once

#include "engine/backends/bound/bound_backend.h"

namespace duet {

class TinyOt final : public BoundBackend {
 public:
  std::string_view name() const override { return "tinyot"; }
  Security security() const override { return Security::kMalicious; }

  std::span<const PlanTarget> targets() const override;

  Cost Price(const Plan& plan, Party party) const override;
  Values Run(const Plan& plan, const Values& inputs, const Context& context) const override;
};

}  // namespace duet
