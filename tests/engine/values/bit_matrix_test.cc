#include "engine/values/bit_matrix.h"

#include "engine/values/bit_string.h"
#include "tests/support/property.h"

namespace duet {
namespace {

TEST(BitString, AppendsAnyRunAtAnyPlace) {
  ForManySeeds([](Dice& dice) {
    const std::size_t source = Roll(dice, 130);
    const std::size_t target = Roll(dice, 130);
    const std::size_t count = 1 + Roll(dice, 300);
    // No longer than they must be, so that a sanitizer sees any other word being touched.
    std::vector<std::uint64_t> from(DivideRoundingUp(source + count, 64));
    std::vector<std::uint64_t> to(DivideRoundingUp(target + count, 64));
    std::ranges::generate(from, std::ref(dice));
    std::ranges::generate(to, std::ref(dice));
    std::vector<std::uint64_t> expected(to.size());
    for (std::size_t i = 0; i < target + count; ++i) {
      const std::size_t at = i < target ? i : source + i - target;
      expected[i / 64] |= (((i < target ? to : from)[at / 64] >> (at % 64)) & 1) << (i % 64);
    }
    AppendBits(from.data(), source, to.data(), target, count);
    RC_ASSERT(to == expected);
  });
}

TEST(BitMatrix, ReadsRowsAtEveryStepAndWritesNoOthers) {
  ForManySeeds([](Dice& dice) {
    const Column column = RandomColumn(dice, 1 + Roll(dice, 140), true, 600);
    BitMatrix matrix;
    matrix.Slice(column.bytes(), column.stride(), column.width());
    const RowRun run{200 + Roll(dice, 10), static_cast<int>(Roll(dice, 4)) - 1, 1 + Roll(dice, 190)};
    const std::uint64_t to = Roll(dice, 400);
    Column expected(column.width(), true, column.rows());
    for (std::size_t bit = 0; bit < column.width(); ++bit) {
      std::vector<std::uint64_t> words(WordsFor(run.count));
      matrix.Read(bit, run, words.data(), 0);
      matrix.Write(bit, {to, 1, run.count}, words.data());
      for (std::uint64_t row = 0; row < column.rows(); ++row) {
        expected.SetBit(row, bit, column.Bit(row - to < run.count ? run.first + run.step * (row - to) : row, bit));
      }
    }
    Column moved(column.width(), true, column.rows());
    matrix.Unslice(moved, 0, moved.rows());
    const bool same = moved == expected;
    RC_ASSERT(same);
  });
}

TEST(BitMatrix, ReadsAndWritesTheRowsOfAnyStridedRange) {
  ForManySeeds([](Dice& dice) {
    const std::uint64_t length = Roll(dice, 2) == 0 ? 1U << Roll(dice, 8) : 1 + Roll(dice, 70);
    const StridedRange stride{length, 2 * length + (Roll(dice, 4) == 0 ? Roll(dice, 9) : 0), Roll(dice, length)};
    const Layer layer{Roll(dice, 70), stride, 1 + Roll(dice, 300)};
    const Column column = RandomColumn(dice, 2, true, layer.first + stride.Offset(layer.pairs - 1) + 1 + Roll(dice, 2));
    BitMatrix matrix;
    matrix.Slice(column.bytes(), 1, 2);
    const RowRun run{layer.first, 1, layer.pairs, stride};
    std::vector<std::uint64_t> words(WordsFor(run.count));
    matrix.Read(0, run, words.data(), 0);
    matrix.Write(1, run, words.data());
    Column expected = column;
    for (std::uint64_t pair = 0; pair < layer.pairs; ++pair) {
      const std::uint64_t row = layer.first + stride.Offset(pair);
      RC_ASSERT(((words[pair / 64] >> (pair % 64)) & 1) == column.Bit(row, 0));
      expected.bytes()[row] = 3 * column.Bit(row, 0);
    }
    Column moved(2, true, column.rows());
    matrix.Unslice(moved, 0, moved.rows());
    const bool same = moved == expected;
    RC_ASSERT(same);
  });
}

}  // namespace
}  // namespace duet
