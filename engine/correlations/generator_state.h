// What the generators of correlations carry from one task to the next under one epoch's keys, so that a later task does
// not pay to start them again. The daemon caches it without looking inside: a new generator that keeps state is a
// member here, and a case in the functions of supply.h.
//
// One task uses it at a time, and the peer's task must use the state that was made together with it.
#pragma once

#include <cstdint>

#include "engine/ot/ferret.h"

namespace duet {

class GeneratorState {
 public:
  // Whether a later task may use this state: a generator has started, and none was cut short or failed a check.
  bool can_continue() const { return ferret_.is_ready(); }
  // About the most bytes that this state holds.
  std::uint64_t memory() const { return ferret_.has_started() ? Ferret::Memory(ferret_.size()) : 0; }

  // Only the generators themselves call this.
  Ferret& ferret() { return ferret_; }
  const Ferret& ferret() const { return ferret_; }

 private:
  Ferret ferret_;
};

}  // namespace duet
