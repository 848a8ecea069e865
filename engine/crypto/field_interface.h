// What each of the fields of field.h can do.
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

  Block Negative(const Block& element) const {
    Block negative{};
    Subtract({&negative, 1}, Single(element));
    return negative;
  }
};

inline constexpr Block kEveryPlace = {~std::uint64_t{0}, ~std::uint64_t{0}};

}  // namespace duet
