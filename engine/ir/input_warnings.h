// Doubts about a job's inputs that do not stop it.
#pragma once

#include <string>
#include <vector>

#include "engine/ir/computation.h"

namespace duet {

// In words that name inputs and hold no value.
std::vector<std::string> InputWarnings(const Computation& sketch, const Values& inputs);

}  // namespace duet
