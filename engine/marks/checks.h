// Spells out what a front end's graph only implies: exact arithmetic, the marks that it and divisions and lookups
// raise, how those travel, and what becomes of an output that carries one. The result is ordinary arithmetic that
// wraps, which every back end runs as it is.
//
// A check that the bounds show cannot fail adds nothing. Which mark an output gets never depends on what a marked value
// happens to hold.
#pragma once

#include <functional>

#include "engine/ir/computation.h"
#include "engine/values/marks.h"

namespace duet {

// Whether a node of the front end's graph may raise that mark.
using RaisesMark = std::function<bool(NodeId node, Mark mark)>;

// An output that may be marked is zero if it is, and has another for its mark. Outputs that leave as shares have party
// 0's masks taken away. Throws TooLarge.
Computation WithChecks(const Computation& source, const RaisesMark& raises = nullptr);

}  // namespace duet
