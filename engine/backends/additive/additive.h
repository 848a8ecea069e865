// Integer arithmetic on additive shares beside GMW on XOR shares (Siim 2016, §5). Semi-honest. planner/arithmetise.h
// says which values are additive, and builds the comparisons and conversions. Each level is one exchange:
//
//   for ANDs                 as in gmw.h
//   for x * y                each side sends its shares of d = x - a and e = y - b, for a triple (a, b, c)
//   for a bit s0 ^ s1        one random OT (m0, m1; r), whose sender has s0 and x:
//   times x                    sender -> receiver   m0 - m1 + (1 - 2 s0) x
//                              receiver -> sender   s1 ^ r
//   after the last gate      the outputs (operators/open.h)
//
// A share of x * y is c + x e + y d, and party 0 takes away d e. The sender's message shares z = (s0 ^ r) x, and the
// receiver's tells both whether the product is z or x - z. The two are independent, so an OT takes one round.
//
// As under GMW, an input is shared as itself and zero, and a share leaves its side only under a mask or for an output.
#pragma once

#include <span>
#include <string_view>

#include "engine/backends/gmw/wide_choice.h"
#include "engine/runtime/backend.h"

namespace duet {

class Additive final : public Backend {
 public:
  explicit Additive(WideAndsByOts when = WideAndsByOts::kWhereCheaper) : when_(when) {}

  std::string_view name() const override { return "additive"; }
  Security security() const override { return Security::kSemiHonest; }

  std::span<const PlanTarget> targets() const override;

  Cost Price(const Plan& plan, Party party) const override;
  Values Run(const Plan& plan, const Values& inputs, const Context& context) const override;

 private:
  WideAndsByOts when_;
};

}  // namespace duet
