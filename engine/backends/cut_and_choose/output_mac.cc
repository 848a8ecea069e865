#include "engine/backends/cut_and_choose/output_mac.h"

#include <algorithm>
#include <bit>

#include "engine/crypto/field.h"

namespace duet {
namespace {

// The words have a power of two bits, and their product one less than twice that.
Word CarrylessProduct(Builder& builder, const Word& a, const Word& b) {
  if (a.size() == 1) return {builder.And(a[0], b[0])};
  const std::size_t half = a.size() / 2;
  const auto thirds = [&](const Word& word) {
    std::array parts = {Word(word.begin(), word.begin() + half), Word(word.begin() + half, word.end()), Word(half)};
    for (std::size_t i = 0; i < half; ++i) parts[2][i] = builder.Xor(parts[0][i], parts[1][i]);
    return parts;
  };
  const auto left = thirds(a);
  const auto right = thirds(b);
  const Word low = CarrylessProduct(builder, left[0], right[0]);
  const Word high = CarrylessProduct(builder, left[1], right[1]);
  const Word sums = CarrylessProduct(builder, left[2], right[2]);
  Word product = low;
  product.push_back(kZeroWire);
  product.insert(product.end(), high.begin(), high.end());
  for (std::size_t i = 0; i < sums.size(); ++i)
    product[half + i] = builder.Xor(product[half + i], builder.Xor(sums[i], builder.Xor(low[i], high[i])));
  return product;
}

}  // namespace

const CompiledCircuit& WordProduct() {
  static const CompiledCircuit kCircuit = [] {
    Builder builder({kMacWordBits, kMacWordBits});
    builder.Output(CarrylessProduct(builder, builder.Input(0), builder.Input(1)));
    return Compile(std::move(builder).Finish());
  }();
  return kCircuit;
}

SecretVector<Block> PadAndTag(const Layout& layout, Garbling& machine, std::span<Block> outputs,
                              std::span<const Block> input) {
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] ^= input[layout.pad_at() + i];
  const std::span<const Block> tag_pad = input.subspan(Layout::kTagPadAt, layout.tag_bits());
  SecretVector<Block> tag(tag_pad.begin(), tag_pad.end());
  const WiredCircuit part{.circuit = &WordProduct()};
  for (std::uint64_t first = 0, rows = 0; first < layout.mac_words(); first += rows) {
    rows = std::bit_floor(std::min(MostGarbledRows(part), layout.mac_words() - first));
    machine.Begin(part, rows);
    for (std::uint64_t at = first * kMacWordBits; at < (first + rows) * kMacWordBits; ++at) {
      const auto slot = static_cast<Slot>(kFirstInputWire + at % kMacWordBits);
      const std::uint64_t row = at / kMacWordBits - first;
      machine.Wires(slot)[row] = at < outputs.size() ? outputs[at] : Block{};
      machine.Wires(slot + kMacWordBits)[row] = input[layout.mac_keys_at() + at];
    }
    machine.Run();
    for (std::size_t bit = 0; bit < part.circuit->outputs.size(); ++bit) {
      for (const Block& label : machine.Wires(part.circuit->outputs[bit])) tag[bit] ^= label;
    }
  }
  return tag;
}

// The product of two words is too short for the field to reduce it.
std::optional<Bits> CheckAndUnpad(const Layout& layout, const Bits& returned, const Bits& input) {
  Bits outputs(layout.garblers_outputs);
  for (std::uint64_t i = 0; i < outputs.size(); ++i) outputs.Put(returned[layout.tag_bits() + i]);
  Block tag = input.blocks()[Layout::kTagPadAt / kBlockBits];
  for (std::uint64_t word = 0; word < layout.mac_words(); ++word) {
    const Block key{input.words()[layout.mac_keys_at() / kMacWordBits + word], 0};
    FieldOf(FieldId::kBinary).MultiplyAdd({&tag, 1}, Single({outputs.words()[word], 0}), Single(key));
  }
  const Block gap = tag ^ returned.blocks()[0];
  if ((gap.low | gap.high) != 0) return std::nullopt;
  for (std::uint64_t i = 0; i < outputs.size(); ++i) outputs.Flip(i, input[layout.pad_at() + i]);
  return outputs;
}

}  // namespace duet
