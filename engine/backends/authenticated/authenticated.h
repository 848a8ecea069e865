// Authenticated garbling (Wang, Ranellucci, Katz 2017), with the half gates of Katz, Ranellucci, Rosulek, Wang 2018.
// Malicious, with abort.
//
// Every wire has a mask that is a shared bit (shared_bits.h), and the evaluator sees its value only under that mask.
// The garbler's offset is its delta. The AND gates go in segments:
//
//   both                   for each input bit, its owner sends it under a mask that the owner knows whole
//   both                   for each AND, shares of its inputs' masks under a triple's a and b, which shares their
//                          product
//   garbler -> evaluator   for each AND, two blocks and a bit
//   evaluator -> garbler   for each AND, its two masked inputs
//
// After the last gate each message is sent only if all before it have passed:
//
//   evaluator -> garbler   MAC sums of the MACs of what it opened, and of the labels of those masked inputs
//   garbler -> evaluator   MAC sums of the MACs of what it opened, and of its shares of each AND's error, which must be
//                          zero; then its shares of the masks of the evaluator's outputs
//   evaluator -> garbler   the garbler's outputs under their masks, with their labels' MAC sum, and its shares of the
//                          masks
//
// Whatever a garbler does to a table, the evaluator's view and verdict follow from masked values, which are uniform.
#pragma once

#include "engine/backends/bound/bound_backend.h"

namespace duet {

class Authenticated final : public BoundBackend {
 public:
  std::string_view name() const override { return "authenticated"; }
  Security security() const override { return Security::kMalicious; }

  Cost Price(const Plan& plan, Party party) const override;
  Values Run(const Plan& plan, const Values& inputs, const Context& context) const override;
};

}  // namespace duet
