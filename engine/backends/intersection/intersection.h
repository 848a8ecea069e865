// A job that is only a plain set intersection, by sets/checked_intersection.h. Malicious, except that a cheating
// querier can ask about more keys than it has rows, which the program must allow. plain_lookup.h says which jobs it
// runs.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "engine/runtime/backend.h"

namespace duet {

class Intersection final : public Backend {
 public:
  std::string_view name() const override { return "intersection"; }
  Security security() const override { return Security::kMalicious; }

  std::string WhyUnsupported(const Computation& computation) const override;
  std::span<const PlanTarget> targets() const override;

  Cost Price(const Plan& plan, Party party) const override;
  Values Run(const Plan& plan, const Values& inputs, const Context& context) const override;
};

}  // namespace duet
