// The evaluator's input, encoded so that a garbler who spoils some OTs learns nothing of it from an abort (Lindell,
// Pinkas 2007; Pinkas, Schneider, Smart, Williams 2009, appendix D.1).
//
// Each group of input bits has random spare bits, and each input bit is given XORed with a combination of those. The
// paper's matrix is random throughout. This one starts with the identity, which has the same distance and always has
// full rank. With one bit to a group, it is the XOR of all the spare ones.
#pragma once

#include <vector>

#include "engine/backends/cut_and_choose/layout.h"
#include "engine/crypto/bits.h"

namespace duet {

// The encoded bits are one for each input bit, and then every group's spare ones.
class Encoding {
 public:
  Encoding(const Layout& layout, const Block& seed);

  Bits Encode(const Bits& input) const;
  // In place, from the labels of the encoded bits. Returns those of the input's.
  std::span<const Block> Decode(std::span<Block> labels) const;

  // Where an input bit's group has its spare bits, and which of them are in the bit's combination.
  std::uint64_t SparesOf(std::uint64_t bit) const { return input_bits_ + bit / combinations_.size() * spare_bits_; }
  const std::vector<std::uint8_t>& CombinationOf(std::uint64_t bit) const {
    return combinations_[bit % combinations_.size()];
  }

 private:
  std::uint64_t input_bits_;
  std::uint64_t encoded_bits_;
  std::uint32_t spare_bits_;
  std::vector<std::vector<std::uint8_t>> combinations_;
};

}  // namespace duet
