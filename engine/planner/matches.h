// Replaces a lookup of one party's keys in the other's table by operators that send messages, where that costs less
// than the networks of lookup.h. There are three ways:
//
//   the keys' owner learns which are found   a plain intersection, with no circuit
//   the results are only added up            a match, and sums over its bins (sums_by_bin.h)
//   anything else                            a match, and a spread of its bins to the keys' rows
#pragma once

#include <cstdint>

#include "engine/ir/computation.h"

namespace duet {

// Whether a plan may let an altered querier ask about more keys than it declared, as a plain intersection does. A side
// that bounds the other's rows rules that out.
enum class ExtraAnswers : std::uint8_t { kAllowed, kRuledOut };

Computation ExpandMatches(const Computation& computation, ExtraAnswers extra_answers);

}  // namespace duet
