#include "daemon/csv/split_numbers.h"

#include <algorithm>

#include "engine/base/ascii.h"

namespace duet {
namespace {

// Like 250.00.
bool CouldEndNumber(std::string_view cell) {
  return cell.size() > 4 && cell[3] == '.' && std::ranges::all_of(cell.substr(0, 3), ascii::IsDigit);
}

// Like 1, -12 or $123.
bool CouldStartNumber(std::string_view cell) {
  std::size_t digits = 0;
  for (; !cell.empty() && ascii::IsDigit(cell.back()); cell.remove_suffix(1)) ++digits;
  return digits >= 1 && digits <= 3 && std::ranges::none_of(cell, [](char c) { return c == '.' || ascii::IsDigit(c); });
}

}  // namespace

void SplitNumbers::Add(std::span<const std::string_view> row, std::uint64_t line, bool is_whole) {
  for (std::size_t column = 0; column < std::min(row.size(), columns_.size()); ++column) {
    Seen& seen = columns_[column];
    if (!seen.has_point && seen.values < kValuesThatShowAColumn && !row[column].empty()) {
      ++seen.values;
      seen.has_point = row[column].find('.') != std::string_view::npos;
    }
    if (column > 0 && !is_whole && CouldEndNumber(row[column]) && CouldStartNumber(row[column - 1]) &&
        seen.tails++ == 0)
      seen.first_line = line;
  }
}

std::optional<std::uint64_t> SplitNumbers::Finish(const SummaryRows& counts) const {
  for (std::size_t column = 1; column < columns_.size(); ++column) {
    const Seen& seen = columns_[column];
    if (seen.tails > 0 && seen.tails == counts.NumbersIn(column) && columns_[column - 1].has_point)
      return seen.first_line;
  }
  return std::nullopt;
}

}  // namespace duet
