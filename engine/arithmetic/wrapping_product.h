// The product modulo 2^N of two integers whose whole product would outgrow the field. It leaves out what is a multiple
// of 2^N, and so stays one limb, which one opening reduces. The whole product's limbs would take an opening each.
#pragma once

#include "engine/arithmetic/masks.h"

namespace duet {

// Each factor has N digits, and N is at most 64. The result is to leave room for a sum of `rows` such.
Limb WrappingProduct(Recorder& tape, Masker& masker, std::span<const Spot> x, std::span<const Spot> y,
                     std::uint64_t rows);

}  // namespace duet
