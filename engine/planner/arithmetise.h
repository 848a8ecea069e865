// Moves a computation's integer arithmetic onto additive shares (Siim 2016, §5.3 to §5.6). A value of 2 to 128 bits
// then has an additive form, a bitwise one or both, and each is made only if something reads it.
//
//   sums, differences, products by public values   local
//   running sums                                   local
//   a product                                      one triple
//   to bits                                        an adder on the two shares; gates that no bit needs fall away, which
//                                                  leaves the thesis's overflow and bit extraction
//   from bits; a bool times a value                an OT for each bit, where the thesis takes a triple
//   x == y                                         whether one side's share of x - y is minus the other's
//   x < y                                          from the top bits of x, y and x - y
//   a cast up                                      the shares as they are, less their overflow
//
// Conversions and comparisons take only the bits that a value's bounds (ir/bounds.h) leave open.
#pragma once

#include <optional>

#include "engine/ir/computation.h"

namespace duet {

// Nothing if no value would be additive. Throws TooLarge.
std::optional<Computation> Arithmetise(const Computation& computation);

}  // namespace duet
