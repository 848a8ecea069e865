// SPDZ for two parties, on MASCOT's correlations (Keller, Orsini, Scholl 2016, Protocol 5). Malicious, with abort.
// Every secret is additive shares of it and of its MAC. It runs a tape, and each round is one exchange:
//
//   for an input x        its owner sends x - m, for a mask m that only it knows
//   for x * y             each side sends its shares of d = x - a and e = y - b, for a triple (a, b, c)
//   to open a value       each side sends its share
//
// The product is c + d b + e x. MACs are never sent: what was opened is checked in batches (checker.h). Outputs are
// opened last, between two checks, and one that is for one party has that party's mask added first.
#pragma once

#include <span>
#include <string_view>

#include "engine/runtime/backend.h"

namespace duet {

class Spdz final : public Backend {
 public:
  std::string_view name() const override { return "spdz"; }
  Security security() const override { return Security::kMalicious; }

  std::string WhyUnsupported(const Computation& computation) const override;
  std::span<const PlanTarget> targets() const override;

  Cost Price(const Plan& plan, Party party) const override;
  Values Run(const Plan& plan, const Values& inputs, const Context& context) const override;
};

}  // namespace duet
