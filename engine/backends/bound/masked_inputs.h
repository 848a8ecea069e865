// The inputs of a plan on shared bits (shared_bits.h). An owner sends its bits under masks that it knows whole, a block
// at a time, as the circuits come to them.
#pragma once

#include <array>

#include "engine/correlations/shared_bits.h"
#include "engine/runtime/backend.h"
#include "engine/runtime/batches.h"

namespace duet {

class MaskedInputs {
 public:
  MaskedInputs(const Plan& plan, const Batching& batching, const Values& inputs, const Context& context);

  // Adds their bytes, flights, masks and memory.
  static void Price(const Plan& plan, Party party, Cost& cost);

  // The mask of an owner's next bit. A public bit has none.
  SharedBit NextMask(Owner owner) {
    if (owner == Owner::kPublic) return {};
    const bool owns = owner == OwnerOf(context_.party);
    OpenBlock& masks = masks_[owns ? 1 : 0];
    if (masks.used == masks.block.size()) MaskNextBlock(owns);
    const Block& mask = masks.block[masks.used++];
    return owns ? SharedBit{mask, {}} : SharedBit{{}, mask};
  }
  // An owner's next bit under its mask, which NextMask has given by then.
  std::uint64_t NextMasked(Owner owner) {
    const auto index = static_cast<std::size_t>(owner);
    return masked_[index][taken_[index]++];
  }

 private:
  struct OpenBlock {
    SecretArray<Block> block{0};
    std::size_t used = 0;
    std::uint64_t masked = 0;  // The owner's bits so far, with this block's.
  };

  void MaskNextBlock(bool owns);

  const Context& context_;
  std::array<Bits, 3> masked_;  // By owner.
  std::array<std::uint64_t, 3> taken_{};
  std::array<OpenBlock, 2> masks_;  // The peer's, and this side's.
};

}  // namespace duet
