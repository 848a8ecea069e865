// Rows of any width, one 64-bit word of each at a time. Word 0 holds a row's lowest bits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "engine/values/clear_rows.h"

namespace duet {

constexpr std::uint32_t WordsOfRow(std::uint32_t width) { return DivideRoundingUp(width, 64); }
constexpr std::uint32_t BitsOfRowWord(std::uint32_t width, std::uint32_t word) {
  return std::min(64U, width - 64 * word);
}

// It holds the room for a few rows' lanes.
class RowWords {
 public:
  // Of the rows from `first` on.
  void Read(const ClearRows& rows, std::uint64_t first, std::uint32_t word, std::span<std::uint64_t> values);
  // XORs the values into rows that were made of zeros, and drops their bits above the width.
  void Add(ClearRows& rows, std::uint64_t first, std::uint32_t word, std::span<const std::uint64_t> values);

 private:
  LaneBuffer scratch_;
};

}  // namespace duet
