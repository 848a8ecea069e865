#include "engine/crypto/subfield.h"

#include "engine/crypto/field.h"

namespace duet {
namespace {

Block EachTimesX(Block vector) {
  const auto times_x = [](std::uint64_t element) { return (element << 1) ^ Times(element >> 63, kSubfieldOffset); };
  return {times_x(vector.low), times_x(vector.high)};
}

Block ScalePortably(std::uint64_t factor, Block vector) {
  Block product{};
  for (std::size_t bit = kSubfieldBits; bit-- > 0;) product = EachTimesX(product) ^ Times((factor >> bit) & 1, vector);
  return product;
}

void AddScaledPortably(Block* sums, const std::uint64_t* factors, const Block& vector, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sums[i] ^= ScalePortably(factors[i], vector);
}

void PackPortably(const Block* rows, Block* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    Block sum{};
    for (std::size_t j = kSubfieldBits; j-- > 0;) sum = EachTimesX(sum) ^ WithLowestBit(rows[kSubfieldBits * i + j], 0);
    out[i] = sum;
  }
}

std::array<Block, 2> WeighPortably(const Block* vectors, const Block* weights, std::size_t count) {
  std::array<Block, 2> sums{};
  for (std::size_t i = 0; i < count; ++i) {
    sums[0] ^= ScalePortably(weights[i].low, vectors[i]);
    sums[1] ^= ScalePortably(weights[i].high, vectors[i]);
  }
  return sums;
}

void AddColumnsPortably(Block* sums, const SparseColumns& columns, const Block* vectors, std::size_t step) {
  for (std::size_t entry = 0; entry < 2 * columns.pairs; ++entry) {
    for (std::size_t column = 0; column < columns.count; ++column) {
      const Block& pair = columns.coefficients[entry / 2 * columns.count + column];
      sums[column] ^= ScalePortably(entry % 2 == 0 ? pair.low : pair.high,
                                    vectors[step * columns.rows[entry * columns.count + column]]);
    }
  }
}

}  // namespace

// They need the same instructions as the kernels of gf128.
std::span<const SubfieldKernel> SubfieldKernels() {
  static const std::array kKernels = {
      SubfieldKernel{"portable", AddScaledPortably, PackPortably, WeighPortably, AddColumnsPortably},
#if defined(__aarch64__)
      pmull::kSubfield
#elif defined(__x86_64__)
      pclmul::kSubfield, vpclmul256::kSubfield, vpclmul512::kSubfield
#endif
  };
  return std::span(kKernels).first(FieldKernels().size());
}

}  // namespace duet
