// Where values wait between the operators of a plan.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/ir/attributes.h"

namespace duet {

using RegisterId = std::uint32_t;

enum class Representation : std::uint8_t {
  // In the clear at the register's owner. See clear_registers.h.
  kWords,
  kPackedBits,     // Bools, eight to a byte.
  kStreamedWords,  // Computed a window of rows at a time, as a circuit reads them.
  // Secret, in the back end's Machine.
  kSecretBits,  // XOR shares, labels or authenticated bits.
  kTreeLevel,   // Secret bits of one level of a reduction, which holds only two batches of its rows at a time.
  kRingWords,   // Additive shares, a word for each row, which a circuit's tape loads and stores.
  // Each side has its share in machine words, for an operator that is no circuit. It is an XOR share, unless the value
  // has a ring type.
  kShares,
};

constexpr bool IsClear(Representation how) {
  return how == Representation::kWords || how == Representation::kPackedBits || how == Representation::kStreamedWords;
}
constexpr bool IsInMachine(Representation how) { return !IsClear(how) && how != Representation::kShares; }

struct Register {
  std::uint32_t bits;
  std::uint64_t rows;
  Owner owner;
  Representation representation;
};

// The rows of a streamed register that are computed together, unless a batch has more.
inline constexpr std::uint64_t kWindowRows = 1 << 14;

// Where an operator finds a value.
struct Source {
  enum class Kind : std::uint8_t { kInput, kConstant, kIota, kRegister, kClearPart };

  Kind kind;
  std::uint32_t index;  // Of the input, the constant's node or the register.
  Owner owner;          // In a finished plan, it is joint only for a register of secrets.
};

}  // namespace duet
