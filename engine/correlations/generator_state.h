// What the generators of correlations carry from one task to the next under one epoch's keys, so that a later task does
// not pay to start them again. The daemon caches it without looking inside: a new generator that keeps state is a
// member here, and a case in the functions of supply.h.
//
// One task uses it at a time, and the peer's task must use the state that was made together with it.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/ot/ferret.h"
#include "engine/ot/vole_extension.h"

namespace duet {

class GeneratorState {
 public:
  // Whether a later task may use this state: a generator has started, and none was cut short or failed a check.
  bool can_continue() const {
    return ferret_.is_ready() && (!vole_sender_ || vole_sender_->is_ready()) &&
           (!vole_receiver_ || vole_receiver_->is_ready());
  }
  // About the most bytes that this state holds.
  std::uint64_t memory() const {
    const std::uint64_t extensions = (vole_sender_ ? 1 : 0) + (vole_receiver_ ? 1 : 0);
    return (ferret_.has_started() ? Ferret::Memory(ferret_.size()) : 0) + extensions * VoleExtension::kMemory;
  }
  bool Extends(VoleRole role) const {
    return role == VoleRole::kSender ? vole_sender_.has_value() : vole_receiver_.has_value();
  }

  // Only the generators themselves call this.
  Ferret& ferret() { return ferret_; }
  const Ferret& ferret() const { return ferret_; }
  std::optional<VoleSender>& vole_sender() { return vole_sender_; }
  std::optional<VoleReceiver>& vole_receiver() { return vole_receiver_; }

 private:
  Ferret ferret_;
  std::optional<VoleSender> vole_sender_;
  std::optional<VoleReceiver> vole_receiver_;
};

}  // namespace duet
