// A secret order of rows. `Array` is a vector template.
#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/crypto/random.h"

namespace duet {

using RowLabel = std::uint32_t;

// The numbers below `count`, in a secret order. Each draw takes 128 bits, so no order is measurably likelier.
template <template <typename> class Array>
Array<RowLabel> RandomLabels(std::size_t count, Prg& coins) {
  Array<RowLabel> labels(count);
  constexpr std::size_t kDraws = 1024;
  SecretVector<Block> draws(std::min(count, kDraws));
  for (RowLabel label = 0; label < count; ++label) {
    if (label % kDraws == 0) coins.Fill(draws);
    const Block& draw = draws[label % kDraws];
    const __uint128_t places = label + 1;
    const auto place = static_cast<RowLabel>((draw.high * places + (draw.low * places >> 64)) >> 64);
    labels[label] = labels[place];
    labels[place] = label;
  }
  return labels;
}

}  // namespace duet
