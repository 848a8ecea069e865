// What a party that has altered its daemon can learn from one job.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/ir/computation.h"

namespace duet {

// The bits that the party's own outputs hold, with their marks, and with each share counted whole. On checked OTs
// nothing else is opened to it but under a fresh pad, so it can learn no more than this of the other's inputs, though
// it may choose which. A plan's computation also counts the extra answers of its plain intersections.
std::uint64_t LeakBoundBits(const Computation& computation, Party party);
// The bound from a program's sketch, if the party's outputs are single values, whose size no length or input changes.
std::optional<std::uint64_t> ConstantLeakBoundBits(const Computation& sketch, Party party);

}  // namespace duet
