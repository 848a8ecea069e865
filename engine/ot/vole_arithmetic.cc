#include "engine/ot/vole_arithmetic.h"

#include <cstdint>

#include "engine/crypto/subfield.h"
#include "engine/ot/kernels.h"

namespace duet {
namespace {

// A matrix is drawn for this many columns at a time: their coefficients, and then their rows, of 16 bits each.
constexpr std::size_t kColumnsPerDraw = 128;
constexpr std::size_t kEntriesPerDraw = kColumnsPerDraw * kEntriesPerColumn;

template <typename Coefficient>
struct MatrixDraw {
  static constexpr std::size_t kCoefficientBlocks = kEntriesPerDraw * sizeof(Coefficient) / sizeof(Block);

  const std::uint16_t* rows() const { return reinterpret_cast<const std::uint16_t*>(&blocks[kCoefficientBlocks]); }

  std::array<Block, kCoefficientBlocks + kEntriesPerDraw * sizeof(std::uint16_t) / sizeof(Block)> blocks;
};

class InSubfield final : public VoleArithmetic {
 public:
  const Field& sums() const override { return FieldOf(FieldId::kBinary); }
  Block Product(const Block& factor, const Block& element) const override { return Scaled(factor.low, element); }

  std::size_t checks() const override { return 2; }
  std::array<Block, 2> Weigh(Elements elements, Elements weights) const override {
    return Subfield().weigh(elements.data(), weights.data(), elements.size());
  }

  void AddColumns(Prg& matrix, Elements base, std::size_t parts, MutableElements columns) const override {
    MatrixDraw<std::uint64_t> drawn;
    const SparseColumns sparse{.count = kColumnsPerDraw,
                               .pairs = kEntriesPerColumn / 2,
                               .rows = drawn.rows(),
                               .coefficients = drawn.blocks.data()};
    for (std::size_t first = 0, count = columns.size() / parts; first < count; first += kColumnsPerDraw) {
      matrix.Fill(drawn.blocks);
      for (std::size_t part = 0; part < parts; ++part)
        Subfield().add_columns(&columns[part * count + first], sparse, &base[part], parts);
    }
  }
};

class InWholeField final : public VoleArithmetic {
 public:
  explicit InWholeField(FieldId field) : field_(FieldOf(field)) {}

  const Field& sums() const override { return field_; }
  Block Product(const Block& factor, const Block& element) const override {
    return field_.Dot(Single(factor), Single(element));
  }

  std::size_t checks() const override { return 1; }
  std::array<Block, 2> Weigh(Elements elements, Elements weights) const override {
    return {field_.Dot(elements, weights)};
  }

  void AddColumns(Prg& matrix, Elements base, std::size_t parts, MutableElements columns) const override {
    MatrixDraw<Block> drawn;
    SecretArray<Block> gathered(kEntriesPerDraw);
    for (std::size_t first = 0, count = columns.size() / parts; first < count; first += kColumnsPerDraw) {
      matrix.Fill(drawn.blocks);
      for (std::size_t part = 0; part < parts; ++part) {
        for (std::size_t i = 0; i < kEntriesPerDraw; ++i) gathered[i] = base[drawn.rows()[i] * parts + part];
        for (std::size_t at = 0; at < kEntriesPerDraw; at += kColumnsPerDraw) {
          field_.MultiplyAdd(columns.subspan(part * count + first, kColumnsPerDraw), {&gathered[at], kColumnsPerDraw},
                             {&drawn.blocks.at(at), kColumnsPerDraw});
        }
      }
    }
  }

 private:
  const Field& field_;
};

}  // namespace

const VoleArithmetic& SubfieldArithmetic() {
  static const InSubfield kSubfield;
  return kSubfield;
}

const VoleArithmetic& ArithmeticOf(FieldId field) {
  static const std::array kFields = {InWholeField(kFieldIds[0]), InWholeField(kFieldIds[1])};
  return kFields.at(static_cast<std::size_t>(field));
}

}  // namespace duet
