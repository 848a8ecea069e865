// Chooses the back end and the plan that would run a job fastest on the link.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/planner/link_time.h"
#include "engine/planner/method.h"
#include "engine/planner/planner.h"

namespace duet {

struct Choice {
  const Backend* protocol;
  Plan plan;
  GeneratorOptions options;

  Cost Price(Party party) const;
};

// Of the protocols that the method allows and that can run the job, and of their targets, the one that would end first
// on the agreed network if the pools were empty. A semi-honest job takes a stronger protocol only if it must, and a
// named protocol runs at the security that was asked for. The two sides must choose alike, so their pools, which may
// differ for a moment, play no part. A named protocol that would pass the bounds on answers gives way to another that
// is as secure.
Choice Choose(const Method& method, Planner& planner, const Network& agreed);

// The protocol under which `party` answers jobs unattended, or "auto". Where the method leaves a semi-honest protocol
// open, that party garbles, so that a caller cannot change the circuit, unless the `largest` job would then send too
// much. `largest` is missing if the size of the jobs is not known, and `sketch` stands for a job of any size.
std::string ChooseForOffer(Method method, Party party, const Computation& sketch, std::optional<Computation> largest,
                           const Network& network, CircuitCache& circuits);

}  // namespace duet
