// Finds an unquoted 1,250.00 in a row that is no longer than the header, because it also leaves out an empty last cell.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "daemon/csv/summary_rows.h"

namespace duet {

// For a file whose cells are separated by commas.
class SplitNumbers {
 public:
  explicit SplitNumbers(std::size_t columns) : columns_(columns) {}

  // A row that `is_whole` is known to have no split number.
  void Add(std::span<const std::string_view> row, std::uint64_t line, bool is_whole);
  // The first line with cells like 1 and 250.00, if other rows have a decimal point in the first of those columns and
  // no number in the second.
  std::optional<std::uint64_t> Finish(const SummaryRows& counts) const;

 private:
  struct Seen {
    bool has_point = false;
    std::uint64_t values = 0;  // Those that were searched for one.
    std::uint64_t tails = 0;   // Cells that could be the end of the number before them.
    std::uint64_t first_line = 0;
  };

  std::vector<Seen> columns_;
};

}  // namespace duet
