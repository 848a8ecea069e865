// A secret order of rows. `Array` is a vector template.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "engine/crypto/random.h"

namespace duet {

using RowLabel = std::uint32_t;

// The numbers below `count`, in a secret order. Each draw takes 128 bits, so no order is measurably likelier.
template <template <typename> class Array>
Array<RowLabel> RandomLabels(std::size_t count, Prg& coins) {
  Array<RowLabel> labels(count);
  constexpr std::size_t kDraws = 256;
  SecretArray<Block> draws(kDraws);
  SecretArray<RowLabel> places(kDraws);
  for (std::size_t first = 0; first < count; first += kDraws) {
    const std::size_t now = std::min(kDraws, count - first);
    coins.Fill(std::span(draws).first(now));
    for (std::size_t i = 0; i < now; ++i) {
      const __uint128_t choices = first + i + 1;
      places[i] = (draws[i].high * choices + (draws[i].low * choices >> 64)) >> 64;
      __builtin_prefetch(labels.data() + places[i]);
    }
    for (std::size_t i = 0; i < now; ++i) {
      labels[first + i] = first + i;
      std::swap(labels[first + i], labels[places[i]]);
    }
  }
  return labels;
}

}  // namespace duet
