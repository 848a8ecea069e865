// Logic on elements of fp that are 0 or 1. A number's digits come lowest first, and two numbers have as many.
#pragma once

#include <span>
#include <vector>

#include "engine/arithmetic/recorder.h"

namespace duet {

using Digits = std::vector<Spot>;

inline mpz_class TwoTo(std::size_t exponent) { return mpz_class(1) << exponent; }
mpz_class InverseInFp(const mpz_class& number);

Spot Flipped(Recorder& tape, Spot digit);
// `op` is kAnd, kOr or kXor.
Spot Joined(Recorder& tape, Op op, Spot a, Spot b);

Spot AreSame(Recorder& tape, const Digits& a, const Digits& b);
// Whether a - borrow, which wraps, is b. For a public `a`, that takes a triple for each digit.
Spot AreSameAfterBorrow(Recorder& tape, const Digits& a, const Digits& b, Spot borrow);
// Whether a < b, with no signs.
Spot IsBelow(Recorder& tape, const Digits& a, const Digits& b);
// a - b, which wraps.
Digits Difference(Recorder& tape, const Digits& a, const Digits& b);

}  // namespace duet
