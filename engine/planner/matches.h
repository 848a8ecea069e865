// Replaces a lookup of one party's keys in the other's table by operators that send messages, where that costs less
// than the networks of lookup.h. There are three ways:
//
//   the keys' owner learns which are found   a plain intersection, with no circuit
//   the results are only added up            a match, and sums over its bins (sums_by_bin.h)
//   anything else                            a match, and a spread of its bins to the keys' rows
#pragma once

#include "engine/planner/answer_bounds.h"

namespace duet {

Computation ExpandMatches(const Computation& computation, const AnswerBounds& answer_bounds);

}  // namespace duet
