// Logic on elements of fp that are 0 or 1. A number's digits come lowest first, and two numbers have as many.
#pragma once

#include <span>
#include <vector>

#include "engine/arithmetic/recorder.h"

namespace duet {

using Digits = std::vector<Spot>;

Spot Flipped(Recorder& tape, Spot digit);
// `op` is kAnd, kOr or kXor.
Spot Joined(Recorder& tape, Op op, Spot a, Spot b);

Spot AreSame(Recorder& tape, const Digits& a, const Digits& b);
// Whether a < b, with no signs.
Spot IsBelow(Recorder& tape, const Digits& a, const Digits& b);
// a - b, which wraps.
Digits Difference(Recorder& tape, const Digits& a, const Digits& b);

}  // namespace duet
