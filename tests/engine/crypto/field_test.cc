#include "engine/crypto/field.h"

#include <gtest/gtest.h>

#include "engine/arithmetic/recorder.h"
#include "tests/support/circuits.h"

namespace duet {
namespace {

mpz_class NumberOf(Block element) { return (mpz_class(element.high) << 64) + element.low; }

// By the schoolbook, on GMP's numbers.
Block ProductPlus(FieldId id, Block a, Block b, Block c) {
  if (id == FieldId::kPrime) return ElementOf(NumberOf(a) * NumberOf(b) + NumberOf(c));
  mpz_class product = NumberOf(c);
  for (std::size_t bit = 0; bit < 128; ++bit) product ^= NumberOf(a) * BitOf(b, bit) << bit;
  for (std::size_t bit = 255; bit >= 128; --bit) {
    if (mpz_tstbit(product.get_mpz_t(), bit) == 1) product ^= ((mpz_class(1) << 128) + 0x87) << (bit - 128);
  }
  return ElementOf(product, kGf128);
}

// Half of them are where carries go wrong.
std::vector<Block> SomeElements(Dice& dice, std::size_t count) {
  const std::array<Block, 7> edges = {Block{},    kFieldOne,  ElementOf(-1), ElementOf(-2),
                                      {~0ULL, 0}, {0, ~0ULL}, OnlyBit(127)};
  std::vector<Block> elements(count);
  for (Block& element : elements)
    element = Roll(dice, 2) == 0 ? edges.at(Roll(dice, edges.size())) : Block{dice(), dice()};
  return elements;
}

void ForEveryKernel(const std::function<void(const Field&, Dice&)>& test) {
  for (const FieldId id : kFieldIds) {
    for (std::size_t kernel = 0; kernel < FieldKernels().size(); ++kernel) {
      SCOPED_TRACE(FieldKernels()[kernel].name);
      Dice dice(kernel);
      test(FieldOf(id, kernel), dice);
    }
  }
}

TEST(Field, EveryKernelAgreesWithTheSchoolbook) {
  ForEveryKernel([](const Field& field, Dice& dice) {
    for (const std::size_t count : {0, 1, 2, 3, 127, 3000}) {
      const auto a = SomeElements(dice, count);
      const auto b = SomeElements(dice, count);
      const auto c = SomeElements(dice, count);
      std::array results = {c, c, c, c};
      field.MultiplyAdd(results[0], a, b);
      field.MultiplyAdd(results[1], a, Single(ElementOf(-3)));
      field.Add(results[2], a);
      field.Subtract(results[3], a);
      field.Add(results[3], a);
      Block dot{};
      Block sum{};
      for (std::size_t i = 0; i < count; ++i) {
        ASSERT_EQ(results[0][i], ProductPlus(field.id(), a[i], b[i], c[i]));
        ASSERT_EQ(results[1][i], ProductPlus(field.id(), a[i], ElementOf(-3), c[i]));
        ASSERT_EQ(results[2][i], ProductPlus(field.id(), a[i], kFieldOne, c[i]));
        dot = ProductPlus(field.id(), a[i], b[i], dot);
        sum = ProductPlus(field.id(), a[i], kFieldOne, sum);
      }
      EXPECT_EQ(results[3], c);
      EXPECT_EQ(field.Dot(a, b), dot);
      EXPECT_EQ(field.Sum(a), sum);
    }
  });
}

TEST(Field, EveryKernelMakesGilboasProduct) {
  ForEveryKernel([](const Field& field, Dice& dice) {
    for (int turn = 0; turn < 50; ++turn) {
      const auto zero = turn == 0 ? std::vector(kBlockBits, ElementOf(-1)) : SomeElements(dice, kBlockBits);
      const auto one = SomeElements(dice, kBlockBits);
      const auto factors = SomeElements(dice, 2);
      auto corrections = one;
      field.Correct(zero, corrections, Single(factors[0]));
      auto chosen = zero;
      for (std::size_t i = 0; i < kBlockBits; ++i) chosen[i] = BitOf(factors[1], i) == 1 ? one[i] : zero[i];
      std::array<Block, 2> shares{};
      field.AddPowers(std::span(shares).first(1), zero, Single(kEveryPlace));
      field.AddPowers(std::span(shares).last(1), chosen, Single(kEveryPlace));
      field.AddPowers(std::span(shares).last(1), corrections, Single(factors[1]));
      ASSERT_EQ(shares[1], ProductPlus(field.id(), factors[0], factors[1], shares[0]));
    }
  });
}

TEST(Field, EveryKernelWeighsRunsColumnByColumn) {
  Dice dice(1);
  for (const FieldKernel& kernel : FieldKernels()) {
    const auto weights = SomeElements(dice, 19);
    const auto runs = SomeElements(dice, weights.size() * kBlockBits);
    auto sums = SomeElements(dice, kBlockBits);
    auto expected = sums;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      Block& sum = expected[i % kBlockBits];
      sum = ProductPlus(FieldId::kBinary, runs[i], weights[i / kBlockBits], sum);
    }
    kernel.weigh_runs(sums.data(), runs.data(), weights.data(), weights.size());
    EXPECT_EQ(sums, expected) << kernel.name;
  }
}

TEST(Field, ThePrimeIsPrimeAndNothingFromItOnIsCanonical) {
  EXPECT_NE(mpz_probab_prime_p(Prime().get_mpz_t(), 40), 0);
  for (std::size_t kernel = 0; kernel < FieldKernels().size(); ++kernel) {
    const Field& field = FieldOf(FieldId::kPrime, kernel);
    EXPECT_TRUE(field.AreCanonical(std::array{Block{}, ElementOf(-1), Block{~0ULL, ~0ULL >> 1}}));
    EXPECT_FALSE(field.AreCanonical(std::array{Block{}, Block{0 - kPrimeOffset, ~0ULL}}));
    EXPECT_FALSE(field.AreCanonical(Single(kEveryPlace)));
  }
}

}  // namespace
}  // namespace duet
