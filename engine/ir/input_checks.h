// Signs that an input is not what its owner meant. Nobody can check a private result, so every client's inputs pass
// through these.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

// Refuses a text that is probably a mistake, and says how to have the input of that name taken as written. Throws
// BadInput, with words that follow the value's name and never hold the value.
void CheckTextIsMeant(std::string_view text, bool caseless, std::string_view input);

// Doubts that do not stop a job, in words that name inputs and hold no value.
std::vector<std::string> InputWarnings(const Computation& sketch, const Values& inputs);

}  // namespace duet
