// The two fields of 128 bits, on batches and in constant time. An element is a Block, with its least bit first.
//
//   fp      integers modulo p = 2^128 - 173
//   gf128   polynomials modulo x^128 + x^7 + x^2 + x + 1
//
// A random block is taken as a random element of either: it is p or more once in 2^120 times.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/base/secret.h"
#include "engine/crypto/block.h"

namespace duet {

enum class FieldId : std::uint8_t { kPrime, kBinary };
inline constexpr std::array kFieldIds = {FieldId::kPrime, FieldId::kBinary};

inline constexpr std::uint64_t kPrimeOffset = 173;
inline constexpr std::uint64_t kBinaryOffset = 0x87;  // x^128.
inline constexpr Block kFieldOne = {1, 0};

using Elements = std::span<const Block>;
using MutableElements = std::span<Block>;
using SecretElements = SecretVector<Block>;

inline Elements Single(const Block& element) { return {&element, 1}; }

// An operand of one element serves every place of `sum`.
inline std::size_t StepOf(Elements operand) { return operand.size() == 1 ? 0 : 1; }

class Field {
 public:
  virtual ~Field() = default;

  virtual FieldId id() const = 0;
  virtual bool AreCanonical(Elements elements) const = 0;

  virtual void Add(MutableElements sum, Elements a) const = 0;
  virtual void Subtract(MutableElements sum, Elements a) const = 0;
  // sum += a * b.
  virtual void MultiplyAdd(MutableElements sum, Elements a, Elements b) const = 0;
  virtual Block Sum(Elements a) const = 0;
  // Of two arrays of one size, reduced once.
  virtual Block Dot(Elements a, Elements b) const = 0;

  // Gilboa's product, on runs of 128 OTs. The sender's corrections: one[i] becomes zero[i] - one[i] + x[i / 128].
  virtual void Correct(Elements zero, MutableElements one, Elements x) const = 0;
  // For each run, sum += the elements at whose places its `bits` has a 1, each times 2 or x to the power of its place.
  virtual void AddPowers(MutableElements sum, Elements runs, Elements bits) const = 0;

  Block Negative(const Block& element) const;
};

inline constexpr Block kEveryPlace = {~std::uint64_t{0}, ~std::uint64_t{0}};

struct FieldKernel {
  // For each 32 places of a run, and each 32-bit limb of their elements: the sum of limb * 2^place, or its like with
  // no carries. It fits 64 bits.
  using LimbSums = std::array<std::array<std::uint64_t, 4>, 4>;

  const char* name;
  LimbSums (*sum_limbs)(const Block* run, Block bits);
  LimbSums (*xor_limbs)(const Block* run, Block bits);
  // In gf128: sum[i] ^= a[i * a_step] * b[i * b_step], where a step is 0 or 1.
  void (*multiply_add)(Block* sum, const Block* a, std::size_t a_step, const Block* b, std::size_t b_step,
                       std::size_t count);
  Block (*dot)(const Block* a, const Block* b, std::size_t count);
  // For `count` runs of 128: sums[i] ^= runs[128 * r + i] * weights[r].
  void (*weigh_runs)(Block* sums, const Block* runs, const Block* weights, std::size_t count);
};

// Those that this CPU can run: the portable one first, the fastest last.
std::span<const FieldKernel> FieldKernels();
const Field& FieldOf(FieldId id, std::size_t kernel = FieldKernels().size() - 1);

namespace pclmul {
extern const FieldKernel kField;
}
namespace vpclmul256 {
extern const FieldKernel kField;
}
namespace vpclmul512 {
extern const FieldKernel kField;
}

}  // namespace duet
