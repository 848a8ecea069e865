// A party's sort of its own keys, or its random order, as the swaps of a permuter.
//
// The partner sees how long this takes. labelled_rows.h says why that does not show the keys or the order.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/values/bit_matrix.h"

namespace duet {

// With no keys, the order is random. `tick` is called now and then, and may throw.
void FindSwaps(BitMatrix* keys, std::uint64_t rows, BitMatrix& swaps, const std::function<void()>& tick);

// In bytes, for a stage that has a routing.
std::uint64_t RoutingMemory(const Plan& plan, const Stage& stage);

}  // namespace duet
