// What the generators of correlations carry from one task to the next under one epoch's keys, so that a later task does
// not pay to start them again. The daemon caches it without looking inside: a new generator that keeps state is a
// member here, and a case in the functions of supply.h.
//
// One task uses it at a time, and the peer's task must use the state that was made together with it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "engine/ot/ferret.h"
#include "engine/ot/vole_extension.h"

namespace duet {

// The extensions of VOLEs in one arithmetic, each once it has started.
struct VoleExtensions {
  std::optional<VoleSender> sender;
  std::optional<VoleReceiver> receiver;

  bool Has(VoleRole role) const { return role == VoleRole::kSender ? sender.has_value() : receiver.has_value(); }
  std::uint64_t count() const { return (sender ? 1 : 0) + (receiver ? 1 : 0); }
  bool are_ready() const { return (!sender || sender->is_ready()) && (!receiver || receiver->is_ready()); }
};

class GeneratorState {
 public:
  // Whether a later task may use this state: a generator has started, and none was cut short or failed a check.
  bool can_continue() const { return ferret_.is_ready() && std::ranges::all_of(voles_, &VoleExtensions::are_ready); }
  // About the most bytes that this state holds.
  std::uint64_t memory() const {
    std::uint64_t bytes = ferret_.has_started() ? Ferret::Memory(ferret_.size()) : 0;
    for (const VoleExtensions& each : voles_) bytes += each.count() * VoleExtension::kMemory;
    return bytes;
  }
  // Whether it took a hundred times the traffic to start that a Ferret does.
  bool was_costly() const {
    return std::ranges::any_of(kFieldIds, [&](FieldId field) { return voles(field).count() > 0; });
  }

  // Only the generators themselves change these. Without a field, the VOLEs are those of the subfield.
  Ferret& ferret() { return ferret_; }
  const Ferret& ferret() const { return ferret_; }
  VoleExtensions& voles(std::optional<FieldId> field) { return voles_.at(PlaceOf(field)); }
  const VoleExtensions& voles(std::optional<FieldId> field) const { return voles_.at(PlaceOf(field)); }

 private:
  static std::size_t PlaceOf(std::optional<FieldId> field) { return field ? 1 + static_cast<std::size_t>(*field) : 0; }

  Ferret ferret_;
  std::array<VoleExtensions, 1 + kFieldIds.size()> voles_;
};

}  // namespace duet
