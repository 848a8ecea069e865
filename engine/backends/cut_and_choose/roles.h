// The two sides of cut-and-choose.
#pragma once

#include <memory>
#include <vector>

#include "engine/backends/cut_and_choose/copy.h"
#include "engine/ot/random_ots.h"

namespace duet {

// What the garbler makes a copy from. All but the seed is the same for every copy.
struct CopySource {
  Secret<Seed> seed;
  std::shared_ptr<const Common> common;
  std::shared_ptr<const Bits> input;
  std::shared_ptr<const SenderOts> ots;  // In whole tiles.
};

// The garbler's side is the first of these and then the second. The roles return the bits of their outputs.
std::vector<CopySource> PrepareCopies(const Layout& layout, const Values& inputs, const Context& context);
Bits GarbleCopies(const std::vector<CopySource>& sources);

Bits EvaluateCopies(const Layout& layout, const Values& inputs, const Context& context);

}  // namespace duet
