// What an extension of VOLEs computes in. An element and a factor each take a Block.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "engine/crypto/field.h"
#include "engine/crypto/random.h"

namespace duet {

class VoleArithmetic {
 public:
  // A matrix has this many rows.
  static constexpr std::size_t kRows = 1 << 16;

  virtual ~VoleArithmetic() = default;

  // A field whose sums and differences are those of the elements, and of the factors.
  virtual const Field& sums() const = 0;
  virtual Block Product(const Block& factor, const Block& element) const = 0;

  // How many factors a weight holds, each for a check of its own. A small field needs two.
  virtual std::size_t checks() const = 0;
  // The weighted sum for each check. The count of elements is a multiple of 4.
  virtual std::array<Block, 2> Weigh(Elements elements, Elements weights) const = 0;

  // Draws the next columns of a sparse matrix with random coefficients, and adds each column's rows to its place in
  // every part. `base` has each row's parts side by side, and `columns` has the parts one after another.
  virtual void AddColumns(Prg& matrix, Elements base, std::size_t parts, MutableElements columns) const = 0;
};

// That of crypto/subfield.h. A factor is in the low half of its Block.
const VoleArithmetic& SubfieldArithmetic();
// Factors and elements are both of the field.
const VoleArithmetic& ArithmeticOf(FieldId field);

}  // namespace duet
