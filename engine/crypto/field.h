// The two fields of 128 bits, on batches and in constant time. An element is a Block, with its least bit first.
//
//   fp      integers modulo p = 2^128 - 173
//   gf128   polynomials modulo x^128 + x^7 + x^2 + x + 1
//
// A random block is taken as a random element of either: it is p or more once in 2^120 times.
#pragma once

#include <cstddef>

#include "engine/crypto/field_interface.h"
#include "engine/crypto/field_kernels.h"

namespace duet {

const Field& FieldOf(FieldId id, std::size_t kernel = FieldKernels().size() - 1);

}  // namespace duet
