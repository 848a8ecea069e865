// Cut-and-choose (Pinkas, Schneider, Smart, Williams 2009, appendices C and D; Aumann, Lindell 2007; Lindell, Pinkas
// 2007). Covert or malicious, with abort. Each copy of the circuit is garbled from a seed (Goyal, Mohassel, Smith
// 2008).
//
//   evaluator -> garbler   its encoding's seed (encoding.h), and its choices for one checked OT per encoded bit
//   garbler -> evaluator   for each copy, commitments to its seed and to the colours of the garbler's input
//   both                   toss the weights of a linear hash of that input, whose first 128 bits are random
//   garbler -> evaluator   for each copy, its Promise (copy.h)
//   both                   toss which copies to open
//   garbler -> evaluator   the opened copies' seeds and OT corrections; the evaluator garbles them again
//   garbler -> evaluator   the other copies' colours, which must all give one hash (shelat, Shen 2013)
//   garbler -> evaluator   each of those copies in turn; the evaluator takes each output bit's majority
//   evaluator -> garbler   the garbler's outputs, under a pad and with a MAC
//
// No check looks at what a copy evaluates to, since that may depend on the evaluator's input. While one side garbles
// without sending, it sends a byte now and then, so that the other does not take it for stalled.
#pragma once

#include "engine/backends/bound/bound_backend.h"
#include "engine/backends/cut_and_choose/layout.h"

namespace duet {

class CutAndChoose final : public BoundBackend {
 public:
  // The scheme has free XOR.
  explicit CutAndChoose(const Odds& odds, const Scheme& scheme = kHalfGates) : odds_(odds), scheme_(scheme) {}

  std::string_view name() const override { return "cut-and-choose"; }
  Security security() const override { return odds_.security; }
  std::string_view garbling() const override { return scheme_.name; }

  Cost Price(const Plan& plan, Party party) const override;
  Values Run(const Plan& plan, const Values& inputs, const Context& context) const override;

 private:
  const Odds& odds_;
  const Scheme& scheme_;
};

}  // namespace duet
