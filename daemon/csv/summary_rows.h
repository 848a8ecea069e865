// Finds the rows that describe the others: totals, and units or a rule under the header. It looks at every column,
// whether or not an input reads it. A row is a total if it is plainly labelled so, or if two of these hold: it has a
// word like "total", it is the sum of other rows, and it lacks a cell that the others have.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace duet {

inline constexpr std::string_view kUnitsRow = "looks like a row of units";

// A column whose first so many values are all words, or all lack a point, is no column of amounts or of fractions.
inline constexpr std::uint64_t kValuesThatShowAColumn = 10'000;

struct SummaryRow {
  std::uint64_t line;
  std::string_view why;  // Follows the row's name.
};

class SummaryRows {
 public:
  using Row = std::span<const std::string_view>;

  // A cell that is one of the `null_words` counts as blank.
  SummaryRows(std::size_t columns, std::vector<std::string> null_words)
      : null_words_(std::move(null_words)), all_(columns), before_group_(columns), labelled_blank_at_(columns) {}

  // Returns the row if those above it show that it is one. A row that `is_data` is only counted.
  std::optional<SummaryRow> Add(Row row, std::uint64_t line, bool is_data);
  // At a line that is skipped or empty, below which a subtotal starts from zero.
  void StartGroup() { is_new_group_ = true; }
  std::uint64_t NumbersIn(std::size_t column) const { return all_[column].numbers; }
  // Returns a row that only the whole table shows to be one.
  std::optional<SummaryRow> Finish() const;

 private:
  // A cell, or the sum of some in a column. The amounts are approximate, and never become inputs.
  struct Tally {
    std::array<double, 2> amount{};    // With a decimal point, and with a decimal comma.
    std::array<double, 2> rounding{};  // Of a cell: how far off each term of a sum may be.
    std::uint64_t numbers = 0;
    std::uint64_t words = 0;
    std::uint64_t blanks = 0;

    void Add(const Tally& other, int sign = 1);
    // Whether this cell is the sum of the others.
    bool IsSumOf(const Tally& others) const;
  };
  using Tallies = std::vector<Tally>;

  void Count(std::string_view cell, const Tally& above, Tally& tally) const;
  static bool ReadAmount(std::string_view cell, Tally& tally);
  // Whether the row, whose tallies are `cells`, is a total of the rows that were added after `start`. Where other rows
  // lack a name too, a sum that lacks one is a total only as the first or the last row.
  enum class Total : std::uint8_t { kNo, kIfFirstOrLast, kYes };
  Total AsTotal(Row row, const Tallies& cells, const Tallies& start) const;
  bool IsRowOfUnits() const;

  std::vector<std::string> null_words_;
  Tallies all_;
  Tallies before_group_;
  bool is_new_group_ = false;
  Tallies cells_;
  std::vector<std::string> first_;
  Tallies first_cells_;
  std::uint64_t first_line_ = 0;  // 0 if that row is known to be data.
  std::uint64_t rows_ = 0;
  std::uint64_t total_if_last_ = 0;  // The line of the latest row, if it is a total should no other follow.
  // Of the rows that start with a word like "total": their number, and by column the first that is blank there.
  struct Blank {
    std::uint64_t line = 0;
    std::uint64_t rows = 0;
  };
  std::uint64_t labelled_rows_ = 0;
  std::vector<Blank> labelled_blank_at_;
};

}  // namespace duet
