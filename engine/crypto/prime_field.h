// fp, on batches.
#pragma once

#include "engine/crypto/field_interface.h"

namespace duet {

// `kernel` is an index into FieldKernels.
const Field& PrimeFieldOf(std::size_t kernel);

}  // namespace duet
