// Lowers one step of a planned relation, of any kind.
#pragma once

#include "engine/relational/lowerer.h"

namespace duet::relational {

// Both outlive the result.
Lowerer::Step StepLowering(const Signature& signature, const Shape& shape);

}  // namespace duet::relational
