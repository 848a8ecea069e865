// The table of back ends.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "engine/runtime/backend.h"

namespace duet {

// The least secure first. Evaluation in the clear is not among them: it needs both parties' inputs, and no job may
// fall back to it.
std::span<const Backend* const> Backends();

// For a row of the table that is yao's, its twin in which that party garbles. Any other row is returned as it is.
const Backend* WithGarbler(const Backend* backend, std::optional<Party> garbler);

}  // namespace duet
