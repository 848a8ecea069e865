// From a computation to a tape. Nothing secret is worked out in the clear, not even by the party that knows it, and an
// integer or a bool comes in as bits, each of which is proven to be one.
#pragma once

#include <functional>
#include <string>

#include "engine/arithmetic/tape.h"

namespace duet {

// Of an integer that is neither an input nor an output. Exact arithmetic on types of up to 128 bits stays within it.
inline constexpr std::uint32_t kWidestOnTape = 2048;

// In words, something of the computation's that no tape can do. Empty if there is nothing.
std::string WhyNoTape(const Computation& computation);

// For a computation that a tape can do. Throws BadInput if the job would pass a limit. `on_growth` is as in Recorder.
Tape TranslateToTape(const Computation& computation, const std::function<void(std::uint64_t steps)>& on_growth = {});

}  // namespace duet
