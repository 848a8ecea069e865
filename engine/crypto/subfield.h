// gf64, the polynomials modulo x^64 + x^4 + x^3 + x + 1, on batches and in constant time. An element is a word, with
// its least bit first. A Block is a vector of two elements, and a factor multiplies each of them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/crypto/block.h"

namespace duet {

inline constexpr std::size_t kSubfieldBits = 64;
inline constexpr std::uint64_t kSubfieldOffset = 0x1b;  // x^64.

// Some columns of a sparse matrix. Each has 2 * `pairs` entries.
struct SparseColumns {
  std::size_t count;  // A multiple of 4.
  std::size_t pairs;
  const std::uint16_t* rows;  // Entry e of column c is in row rows[e * count + c].
  const Block* coefficients;  // Those of entries 2p and 2p + 1 are the halves of coefficients[p * count + c].
};

struct SubfieldKernel {
  const char* name;
  // sums[i] += factors[i] * vector.
  void (*add_scaled)(Block* sums, const std::uint64_t* factors, const Block& vector, std::size_t count);
  // out[i] = the sum of x^j * rows[64 * i + j], with the lowest bit of each row taken as 0.
  void (*pack)(const Block* rows, Block* out, std::size_t count);
  // The sum of weights[i].low * vectors[i], and that of weights[i].high * vectors[i]. `count` is a multiple of 4.
  std::array<Block, 2> (*weigh)(const Block* vectors, const Block* weights, std::size_t count);
  // sums[c] += coefficient * vectors[step * row], for each entry of column c.
  void (*add_columns)(Block* sums, const SparseColumns& columns, const Block* vectors, std::size_t step);
};

// Those that this CPU can run: the portable one first, the fastest last.
std::span<const SubfieldKernel> SubfieldKernels();
inline const SubfieldKernel& Subfield() { return SubfieldKernels().back(); }

// sums[i] += factors[i] * vector.
inline void AddScaled(std::span<Block> sums, std::span<const std::uint64_t> factors, const Block& vector) {
  Subfield().add_scaled(sums.data(), factors.data(), vector, sums.size());
}

inline Block Scaled(std::uint64_t factor, const Block& vector) {
  Block product{};
  AddScaled({&product, 1}, {&factor, 1}, vector);
  return product;
}

namespace pmull {
extern const SubfieldKernel kSubfield;
}
namespace pclmul {
extern const SubfieldKernel kSubfield;
}
namespace vpclmul256 {
extern const SubfieldKernel kSubfield;
}
namespace vpclmul512 {
extern const SubfieldKernel kSubfield;
}

}  // namespace duet
