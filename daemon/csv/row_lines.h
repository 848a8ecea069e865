// The line of a file on which each of its rows starts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace duet {

class RowLines {
 public:
  void Add(std::uint64_t line) {
    if (jumps_.empty() || line != jumps_.back().LineOf(rows_)) jumps_.push_back({rows_, line});
    ++rows_;
  }

  std::uint64_t rows() const { return rows_; }
  std::uint64_t LineOf(std::uint64_t row) const {
    return std::prev(std::ranges::upper_bound(jumps_, row, {}, &Jump::row))->LineOf(row);
  }

 private:
  // A row that is not on the line after the one before it.
  struct Jump {
    std::uint64_t row;
    std::uint64_t line;

    std::uint64_t LineOf(std::uint64_t later_row) const { return line + (later_row - row); }
  };

  std::vector<Jump> jumps_;
  std::uint64_t rows_ = 0;
};

}  // namespace duet
