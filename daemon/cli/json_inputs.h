// Inputs from a JSON object of names and values.
#pragma once

#include <optional>
#include <string_view>

#include "engine/values/inputs.h"

namespace duet {

void ReadJsonInputs(std::string_view text, std::optional<Party> giver, InputCollector& inputs);

}  // namespace duet
