#include "engine/backends/cut_and_choose/encoding.h"

namespace duet {

Encoding::Encoding(const Layout& layout, const Block& seed)
    : input_bits_(layout.evaluators_bits()),
      encoded_bits_(layout.encoded_bits()),
      spare_bits_(layout.odds.spare_bits),
      combinations_(layout.odds.data_bits) {
  Prg coins(seed);
  Bits row(spare_bits_);
  for (std::vector<std::uint8_t>& combination : combinations_) {
    coins.Fill(row.blocks());
    for (std::uint32_t spare = 0; spare < spare_bits_; ++spare) {
      if (combinations_.size() == 1 || row[spare] == 1) combination.push_back(static_cast<std::uint8_t>(spare));
    }
  }
}

Bits Encoding::Encode(const Bits& input) const {
  Bits encoded = Bits::Random(encoded_bits_);
  for (std::uint64_t i = 0; i < input_bits_; ++i) {
    std::uint64_t bit = input[i];
    for (const std::uint8_t spare : CombinationOf(i)) bit ^= encoded[SparesOf(i) + spare];
    encoded.Flip(i, encoded[i] ^ bit);
  }
  return encoded;
}

std::span<const Block> Encoding::Decode(std::span<Block> labels) const {
  for (std::uint64_t i = 0; i < input_bits_; ++i) {
    const Block* const spares = &labels[SparesOf(i)];
    Block label = labels[i];
    for (const std::uint8_t spare : CombinationOf(i)) label ^= spares[spare];
    labels[i] = label;
  }
  return labels.first(input_bits_);
}

}  // namespace duet
