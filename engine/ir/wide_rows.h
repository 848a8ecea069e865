// Rows of any width as whole 64-bit words, row after row, and work on them that has no branch on a value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "engine/ir/node.h"
#include "engine/values/clear_rows.h"

namespace duet {

constexpr std::size_t WordsOfWidth(std::uint32_t width) { return DivideRoundingUp(StrideOf(width), 8); }

// Calls `work` with the words of a row, as a constant where they are few.
void WithWordsOfRow(std::uint32_t width, const auto& work) {
  const std::size_t words = WordsOfWidth(width);
  if (words == 1) return work(std::integral_constant<std::size_t, 1>());
  if (words == 2) return work(std::integral_constant<std::size_t, 2>());
  if (words == 3) return work(std::integral_constant<std::size_t, 3>());
  work(words);
}

// All ones or all zeros. The flag is hidden from the compiler, which could otherwise make a branch of it.
inline std::uint64_t MaskOfFlag(std::uint64_t flag) {
  asm("" : "+r"(flag));
  return 0 - flag;
}
inline std::uint64_t ByMask(std::uint64_t mask, std::uint64_t if_set, std::uint64_t if_clear) {
  return if_clear ^ ((if_set ^ if_clear) & mask);
}

// It holds the room for a few rows' lanes.
class WideRows {
 public:
  // So many rows at a time stay in the cache.
  static constexpr std::uint64_t kBatch = 512;

  void Read(const ClearRows& rows, std::uint64_t first, std::uint64_t count, std::uint64_t* words);
  // Into rows that were made of zeros. It drops the bits above the width.
  void Write(ClearRows& rows, std::uint64_t first, std::uint64_t count, const std::uint64_t* words);

 private:
  LaneBuffer scratch_;
};

// With one more row, of zeros.
SecretArray<std::uint64_t> AllWordsOf(const ClearRows& rows);
SharedRows RowsOfWords(std::uint32_t width, std::uint64_t rows, const std::uint64_t* words);

// Of one row, in words.
std::uint64_t BytesOfWidestResult(const GraphNode& node);

}  // namespace duet
