// What holds for every plan.
#pragma once

#include <memory>
#include <vector>

#include "engine/runtime/operator.h"

namespace duet {

// Throws InternalError, naming the first operator that reads a register which nothing has written, takes a register in
// a representation that it cannot work on, or reads rows that the register lacks.
void VerifyOperators(const std::vector<Register>& registers, const std::vector<std::shared_ptr<Operator>>& operators);

}  // namespace duet
