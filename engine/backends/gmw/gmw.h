// The GMW protocol on XOR shares, with Beaver's triples (Asharov, Lindell, Schneider, Zohner 2013, §2.4 and §5.1), in
// batches of rows sliced by bit. Semi-honest.
//
//   each side -> the other   for each level of ANDs, its shares of d = x ^ a and then of e = y ^ b, packed to the bit
//   both                     after the last gate, the outputs (operators/open.h)
//
// A share of x & y is then c ^ d & b ^ e & a, and party 0 adds d & e.
//
// A wide AND, of a bit s and w bits x, can take one random OT (m0, m1; r) in each direction in place of w triples. Its
// messages follow the triples' in the level's one flight, and do not depend on each other:
//
//   receiver -> sender       f = its share of s ^ r
//   sender -> receiver       u = its share of x ^ m0 ^ m1, where each message is stretched to w bits
//
// The sender's m0 ^ f & x and the receiver's mr ^ r & u then share the product of those two shares, and each side adds
// the product of its own two. A direction is left out if one of its two shares is always zero.
//
// Inputs cost no message: the owner's share is the value and the other's is zero. Shares are therefore not random, and
// need not be: one leaves its side only under the mask of a fresh triple or OT, or for an output, where the party
// that gets it could work it out from that output and its own share.
#pragma once

#include <span>
#include <string_view>

#include "engine/backends/gmw/wide_choice.h"
#include "engine/runtime/backend.h"

namespace duet {

class Gmw final : public Backend {
 public:
  explicit Gmw(WideAndsByOts when = WideAndsByOts::kWhereCheaper) : when_(when) {}

  std::string_view name() const override { return "gmw"; }
  Security security() const override { return Security::kSemiHonest; }

  std::span<const PlanTarget> targets() const override;

  Cost Price(const Plan& plan, Party party) const override;
  Values Run(const Plan& plan, const Values& inputs, const Context& context) const override;

 private:
  WideAndsByOts when_;
};

}  // namespace duet
