// Two rows by interpolation, without free XOR (Pinkas, Schneider, Smart, Williams 2009, §5). It assumes only that AES
// is a PRF.
//
// A row r, from 0 to 3, is the two labels' colours. It has a point (r + 1, K) in gf128 and a bit M. They are the XOR of
// AES under each label, of the job's key, the table's number, the row and which input the label is. Without that last
// part they would cancel when a gate reads one wire twice.
//
//   AND   the parabola through the three rows that give 0, and one for the fourth that meets it at 5 and 6: both there
//   XOR   the line through rows 0 and 3, and the line through rows 1 and 2: each at 5
//
// A row's output label is its curve at 0, with the lowest bit replaced by the colour. The table's byte has each row's
// colour under its M. The paper draws the colours at random; here row 0's M is its colour.
#include <algorithm>
#include <array>
#include <vector>

#include "engine/backends/yao/scheme.h"
#include "engine/crypto/aes.h"
#include "engine/crypto/field.h"

namespace duet {
namespace {

constexpr std::size_t kTableRows = 4;
using RowWeights = std::array<Block, kTableRows>;

template <std::size_t kCount>
Block WeightedSum(const std::array<Block, kCount>& values, const RowWeights& weights) {
  return FieldKernels().back().dot(values.data(), weights.data(), kCount);
}

Block BinaryProduct(Block a, Block b) { return WeightedSum<1>({a}, {b}); }

// To the power 2^128 - 2.
Block BinaryInverse(Block a) {
  Block inverse = kFieldOne;
  for (std::size_t bit = 1; bit < kBlockBits; ++bit) inverse = BinaryProduct(inverse, a = BinaryProduct(a, a));
  return inverse;
}

// Lagrange's: what takes a curve's values at these places to its value at `target`.
RowWeights Interpolation(const std::vector<std::uint64_t>& places, std::uint64_t target) {
  RowWeights weights{};
  for (std::size_t i = 0; const std::uint64_t place : places) {
    Block& weight = weights.at(i++) = kFieldOne;
    for (const std::uint64_t other : places) {
      if (other != place)
        weight = BinaryProduct(weight, BinaryProduct({target ^ other, 0}, BinaryInverse({place ^ other, 0})));
    }
  }
  return weights;
}

struct CurveWeights {
  CurveWeights() {
    for (std::uint64_t row = 0; row < kTableRows; ++row) {
      parabola_at_zero.at(row) = Interpolation({row + 1, 5, 6}, 0);
      line_at_zero.at(row) = Interpolation({row + 1, 5}, 0);
      std::vector<std::uint64_t> others = {1, 2, 3, 4};
      std::erase(others, row + 1);
      for (const std::size_t entry : {0, 1}) {
        RowWeights& weights = parabola_without.at(row).at(entry) = Interpolation(others, 5 + entry);
        std::rotate(weights.begin() + row, weights.end() - 1, weights.end());
      }
    }
  }

  std::array<RowWeights, kTableRows> parabola_at_zero;                 // From a row's point and the table's two.
  std::array<RowWeights, kTableRows> line_at_zero;                     // From a row's point and one of the table's.
  std::array<std::array<RowWeights, 2>, kTableRows> parabola_without;  // From every row's point to the table's two.
  std::array<RowWeights, 2> line_at_five = {Interpolation({1, 4}, 5), Interpolation({2, 3}, 5)};
};

const CurveWeights& Curves() {
  static const CurveWeights kWeights;
  return kWeights;
}

template <std::size_t kCount>
struct RowPoints {
  // Of the rows from `first` on, each from its left label and its right one.
  RowPoints(const TableRun& tables, std::size_t n, std::uint64_t first, const std::array<Block, 2 * kCount>& labels) {
    std::array<Block, 2 * kCount> inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      inputs[i] = tables.key ^ Block { 2 * (2 * first + i), tables.first + n };
    std::array<Block, 4 * kCount> outputs;
    Aes().twice_under_each(labels.data(), inputs.data(), outputs.data(), labels.size());
    for (std::size_t row = 0; row < kCount; ++row) {
      values[row] = outputs[4 * row] ^ outputs[4 * row + 2];
      bits[row] = BitOf(outputs[4 * row + 1] ^ outputs[4 * row + 3], 0);
    }
  }

  std::array<Block, kCount> values;
  std::array<std::uint64_t, kCount> bits;
};

Block OutputLabel(GateKind kind, const TableRun& tables, std::size_t n, std::uint64_t row, Block value,
                  std::uint64_t bit) {
  const Block* const table = tables.tables + 2 * n;
  const Block at_zero = kind == GateKind::kAnd
                            ? WeightedSum<3>({value, table[0], table[1]}, Curves().parabola_at_zero.at(row))
                            : WeightedSum<2>({value, table[(row ^ (row >> 1)) & 1]}, Curves().line_at_zero.at(row));
  return WithLowestBit(at_zero, bit ^ ((tables.colours[n] >> row) & 1));
}

// Which row gives 1 is secret, so every row's weights are read.
Block ParabolaEntry(const RowWeights& points, const std::array<std::uint64_t, kTableRows>& results, std::size_t entry) {
  RowWeights weights{};
  for (std::size_t row = 0; row < kTableRows; ++row) {
    for (std::size_t i = 0; i < kTableRows; ++i)
      weights[i] ^= Times(results[row], Curves().parabola_without[row][entry][i]);
  }
  return WeightedSum(points, weights);
}

void GarbleTwoRows(GateKind kind, const GateRun& run, const TableRun& tables, const Block& /*offset*/) {
  using Pair = std::array<Block, 2>;
  ForEachGate<Pair>(run, [&](std::size_t n, const Pair& a, const Pair& b) {
    std::array<Block, 2 * kTableRows> labels;
    std::array<std::uint64_t, kTableRows> results{};
    for (std::uint64_t row = 0; row < kTableRows; ++row) {
      const std::uint64_t left = BitOf(a[0], 0) ^ (row >> 1);
      const std::uint64_t right = BitOf(b[0], 0) ^ (row & 1);
      labels[2 * row] = a[0] ^ Times(left, a[1]);
      labels[2 * row + 1] = b[0] ^ Times(right, b[1]);
      results[row] = kind == GateKind::kAnd ? left & right : left ^ right;
    }
    const auto [values, bits] = RowPoints<kTableRows>(tables, n, 0, labels);
    for (const std::size_t entry : {0, 1}) {
      tables.tables[2 * n + entry] =
          kind == GateKind::kAnd ? ParabolaEntry(values, results, entry)
                                 : WeightedSum<2>({values[entry], values[3 - entry]}, Curves().line_at_five[entry]);
    }
    tables.colours[n] = 0;
    Pair by_result{};
    for (std::uint64_t row = 0; row < kTableRows; ++row) {
      tables.colours[n] |= (bits[0] ^ results[0] ^ results[row] ^ bits[row]) << row;
      const Block label = OutputLabel(kind, tables, n, row, values[row], bits[row]);
      by_result[0] ^= Times(1 - results[row], by_result[0] ^ label);
      by_result[1] ^= Times(results[row], by_result[1] ^ label);
    }
    return Pair{by_result[0], by_result[0] ^ by_result[1]};
  });
}

void EvaluateTwoRows(GateKind kind, const GateRun& run, const TableRun& tables) {
  ForEachGate(run, [&](std::size_t n, Block a, Block b) {
    const std::uint64_t row = 2 * BitOf(a, 0) + BitOf(b, 0);
    const RowPoints<1> point(tables, n, row, {a, b});
    return OutputLabel(kind, tables, n, row, point.values[0], point.bits[0]);
  });
}

}  // namespace

constexpr Scheme kPrfSs = {.name = "prf-ss",
                           .free_xor = false,
                           .table_blocks = 2,
                           .has_colour_byte = true,
                           .garble = GarbleTwoRows,
                           .evaluate = EvaluateTwoRows};

}  // namespace duet
