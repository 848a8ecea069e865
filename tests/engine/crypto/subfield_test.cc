#include "engine/crypto/subfield.h"

#include <gtest/gtest.h>

#include <vector>

#include "engine/crypto/random.h"
#include "tests/support/subfield_model.h"

namespace duet {
namespace {

// The first has every bit set, which takes the most reduction.
template <typename T>
std::vector<T> Draw(std::size_t count) {
  std::vector<T> values(count);
  FillRandom(AsMutableBytes(values));
  std::ranges::fill(AsMutableBytes(values).first(count > 0 ? sizeof(T) : 0), 0xff);
  return values;
}

class EverySubfieldKernel : public testing::TestWithParam<SubfieldKernel> {};
INSTANTIATE_TEST_SUITE_P(Subfield, EverySubfieldKernel,
                         testing::ValuesIn(SubfieldKernels().begin(), SubfieldKernels().end()));

TEST_P(EverySubfieldKernel, ScalesAnyNumberAndWritesNoMore) {
  for (const Block& vector : Draw<Block>(3)) {
    for (const std::size_t count : {0, 1, 2, 3, 4, 5, 127}) {
      const auto factors = Draw<std::uint64_t>(count);
      std::vector<Block> sums = Draw<Block>(count + 1);
      std::vector<Block> expected = sums;
      for (std::size_t i = 0; i < count; ++i) expected[i] ^= ModelScaled(factors[i], vector);
      GetParam().add_scaled(sums.data(), factors.data(), vector, count);
      EXPECT_EQ(sums, expected) << count;
    }
  }
}

TEST_P(EverySubfieldKernel, PacksRowsWithoutTheirLowestBits) {
  const auto rows = Draw<Block>(5 * 64);
  std::vector<Block> expected(5);
  for (std::size_t i = 0; i < rows.size(); ++i)
    expected[i / 64] ^= ModelScaled(1ULL << (i % 64), {rows[i].low & ~1ULL, rows[i].high});
  std::vector<Block> packed = Draw<Block>(5);
  GetParam().pack(rows.data(), packed.data(), 5);
  EXPECT_EQ(packed, expected);
}

TEST_P(EverySubfieldKernel, WeighsByBothHalves) {
  const auto vectors = Draw<Block>(12);
  const auto weights = Draw<Block>(12);
  std::array<Block, 2> expected{};
  for (std::size_t i = 0; i < 12; ++i) {
    expected[0] ^= ModelScaled(weights[i].low, vectors[i]);
    expected[1] ^= ModelScaled(weights[i].high, vectors[i]);
  }
  EXPECT_EQ(GetParam().weigh(vectors.data(), weights.data(), 12), expected);
}

TEST_P(EverySubfieldKernel, AddsEachEntryTimesItsCoefficient) {
  const auto vectors = Draw<Block>(2 << 16);
  const auto rows = Draw<std::uint16_t>(10 * 8);
  const auto coefficients = Draw<Block>(5 * 8);
  for (const std::size_t step : {1, 2}) {
    std::vector<Block> sums = Draw<Block>(8);
    std::vector<Block> expected = sums;
    for (std::size_t i = 0; i < coefficients.size(); ++i) {
      const std::size_t at = i / 8 * 16 + i % 8;
      expected[i % 8] ^= ModelScaled(coefficients[i].low, vectors[step * rows[at]]) ^
                         ModelScaled(coefficients[i].high, vectors[step * rows[at + 8]]);
    }
    GetParam().add_columns(sums.data(), {8, 5, rows.data(), coefficients.data()}, vectors.data(), step);
    EXPECT_EQ(sums, expected);
  }
}

// Rabin's test. Modulo a polynomial with factors, a nonzero factor could cancel part of delta.
TEST(Subfield, IsAField) {
  std::uint64_t power = 2;
  for (int squarings = 1; squarings <= 64; ++squarings) {
    power = Scaled(power, {power, 0}).low;
    EXPECT_EQ(power == 2, squarings == 64);
  }
}

}  // namespace
}  // namespace duet
