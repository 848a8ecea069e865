// Row-by-row operations on lanes of machine words (values/clear_rows.h). Each gives the same bits as its gates do, and
// no value decides a branch or an address. The kernels themselves are in kernels/.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/ir/operations.h"

namespace duet {

// Whether somebody who must not learn the values can see how long the work takes. If so, no kernel divides or takes a
// root by the CPU's instructions, and no subnormal enters or leaves one, since those take longer for some values.
enum class Timing : std::uint8_t { kUnseen, kSeen };

struct WordCall;
// Sets `rows` lanes of `out`, which overlaps no operand.
using WordKernel = void (*)(const WordCall& call, std::size_t rows);

struct WordCall {
  WordKernel kernel;
  std::uint32_t width;           // Of the result.
  std::uint32_t operand_width;   // Of the first operand.
  bool is_signed = false;        // The operand is, or for a cast from a float, the result.
  std::uint32_t shift = 0;       // The first bit of a field, the place of a part of a pack, or the bits of a range.
  bool allows_negative = false;  // The range has as many values below zero as from zero up.

  // Whoever runs it fills these in. An operation that has fewer operands repeats its last.
  std::array<const std::uint8_t*, 3> in{};
  std::uint8_t* out = nullptr;
};

// A pack is one of these for each part, each of which is added to the lanes as they are.
struct WordOperation {
  Op op;
  Type result;
  Type first;         // Of the first operand, or of a pack's part.
  Type last = first;  // Of the last operand.
  bool is_on_floats = false;
  std::uint32_t first_bit = 0;  // Of a field, or of a part in its pack.
  Type range;                   // Of a test for overflow.
};

// The kernels for values of up to 128 bits, compiled for one instruction set.
struct WordKernelSet {
  const char* name;

  // Null if there is none.
  WordKernel (*find)(const WordOperation& operation, Timing timing);
  // For the sum, difference or product of two words that fill their lanes: how many times 2^N the exact result is above
  // the wrapped one, plus a third operand, modulo 2^N. A call for one bit gives whether that is not zero.
  WordKernel (*find_high_word)(Op op, Type word);
  // From a word of 64 bits and a count of 2^64, a value of 65 to 128 bits.
  WordKernel join_words;
  // That count, from such a value. The word is signed if the call allows negative values.
  WordKernel take_high_word;
};

// Those that this CPU can run: the portable one first, the fastest last.
std::span<const WordKernelSet> WordKernelSets();

// Only gates can do fields, ciphers and Bristol circuits; division, shifts and counts of bits above 128 bits; and casts
// to a float from above 64 bits, or from a float to above 128.
std::optional<WordCall> WordCallFor(const WordOperation& operation, Timing timing,
                                    const WordKernelSet& kernels = WordKernelSets().back());

namespace portable {
extern const WordKernelSet kWordKernels;
}
namespace fma256 {
extern const WordKernelSet kWordKernels;
}
namespace avx512 {
extern const WordKernelSet kWordKernels;
}

}  // namespace duet
