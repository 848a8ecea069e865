#include "daemon/csv/summary_rows.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "daemon/csv/currencies.h"
#include "daemon/csv/labels.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::string_view kTotalsRow = "looks like a row of totals";
constexpr std::size_t kLongestAmount = 40;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::string_view FirstFilledCell(const Record& row) {
  for (const std::string& cell : row.cells) {
    if (const std::string_view text = Trim(cell); !text.empty()) return text;
  }
  return "";
}

bool IsRule(const Record& row) {
  return std::ranges::all_of(row.cells, [](const std::string& cell) {
    return Trim(cell).size() > 1 && cell.find_first_not_of("-=+: ") == std::string::npos;
  });
}

// Whether it has three capitals at one end, as an amount with a currency's code has.
bool MayHaveCode(std::string_view cell) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  return cell.size() > 4 && ((std::ranges::all_of(cell.substr(0, 3), is_capital) && cell[3] == ' ') ||
                             (std::ranges::all_of(cell.substr(cell.size() - 3), is_capital) && IsDigit(cell[0])));
}

}  // namespace

void SummaryRows::Tally::Add(const Tally& other, int sign) {
  for (std::size_t way = 0; way < amount.size(); ++way) amount[way] += sign * other.amount[way];
  numbers += sign * other.numbers;
  words += sign * other.words;
  blanks += sign * other.blanks;
}

// Quick and lenient, since it sees every cell of a file.
SummaryRows::Tally SummaryRows::TallyOf(std::string_view cell) {
  if (cell.empty()) return {.blanks = 1};
  if (cell.size() > kLongestAmount) return {.words = 1};
  if (MayHaveCode(cell)) {
    std::string amount(cell);
    return TakeCurrency(amount).empty() ? Tally{.words = 1} : TallyOf(amount);
  }
  double digits = 0;
  double sign = cell.starts_with("\u2212") ? -1 : 1;
  std::array<double, 2> unit = {0, 0};  // Of the last digit, once the decimal mark has come.
  bool has_digit = false;
  for (std::size_t at = 0; at < cell.size(); ++at) {
    const char c = cell[at];
    if (IsDigit(c)) {
      digits = 10 * digits + (c - '0');
      unit = {unit[0] * 0.1, unit[1] * 0.1};
      has_digit = true;
    } else if (c == '.' || c == ',') {
      unit[c == '.' ? 0 : 1] = 1;
    } else if (c == '(' || (c == '-' && (!has_digit || at + 1 == cell.size()))) {
      sign = -1;
    } else if (static_cast<unsigned char>(c) < 0x80 && std::string_view(" '$%+)").find(c) == std::string_view::npos) {
      return {.words = 1};
    }
  }
  if (!has_digit) return {.words = 1};
  const auto amount = [&](double each) { return sign * digits * (each > 0 ? each : 1); };
  return {.amount = {amount(unit[0]), amount(unit[1])}, .rounding = unit, .numbers = 1};
}

bool SummaryRows::IsTotal(const Record& row, const Tallies& cells, const Tallies& start) const {
  constexpr double kRelativeError = 1e-11;
  const bool has_words = std::ranges::any_of(cells, [](const Tally& cell) { return cell.words > 0; });
  bool is_sum = false;
  bool lacks_name = false;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const Tally& cell = cells[column];
    if (cell.words > 0) continue;
    Tally others = all_[column];
    if (!start.empty()) others.Add(start[column], -1);
    const bool holds_names = column == 0 || (others.words > 0 && !has_words);
    lacks_name = lacks_name || (holds_names && cell.blanks > 0 && others.blanks == 0);
    // In a column that counts the rows, 3 is the sum of those above it.
    if (column == 0 && cell.amount[0] == static_cast<double>(others.numbers + 1)) continue;
    for (std::size_t way = 0; way < cell.amount.size() && others.numbers >= 2 && cell.amount[way] != 0; ++way) {
      // A spreadsheet adds the amounts before it rounds them to two places or more.
      const double rounding = cell.rounding[way] < 0.05 ? cell.rounding[way] * std::sqrt(others.numbers) : 0;
      is_sum = is_sum || std::abs(cell.amount[way] - others.amount[way]) <=
                             rounding + kRelativeError * std::abs(cell.amount[way]);
    }
  }
  return is_sum && (lacks_name || std::ranges::any_of(row.cells, [](const std::string& cell) {
                      return LabelOfTotal(Trim(cell)) != TotalLabel::kNone;
                    }));
}

std::optional<SummaryRow> SummaryRows::Add(const Record& row, std::uint64_t line, bool is_data) {
  cells_.resize(all_.size());
  for (std::size_t column = 0; column < cells_.size(); ++column)
    cells_[column] = TallyOf(column < row.cells.size() ? Trim(row.cells[column]) : "");
  const TotalLabel label = is_data ? TotalLabel::kNone : LabelOfTotal(FirstFilledCell(row));
  // A total can follow an empty line too, so the group that has just ended still counts for this row.
  const bool has_groups = before_group_[0].numbers + before_group_[0].words + before_group_[0].blanks > 0;
  if (label == TotalLabel::kPlain ||
      (!is_data && (IsTotal(row, cells_, {}) || (has_groups && IsTotal(row, cells_, before_group_)))))
    return SummaryRow{line, kTotalsRow};
  if (std::exchange(is_new_group_, false)) before_group_ = all_;

  if (rows_++ == 0 && !is_data) {
    if (IsRule(row)) return SummaryRow{line, "looks like a rule under the header"};
    first_ = row;
    first_cells_ = cells_;
    first_line_ = line;
  }
  labelled_rows_ += label == TotalLabel::kPossible ? 1 : 0;
  for (std::size_t column = 0; column < cells_.size(); ++column) {
    all_[column].Add(cells_[column]);
    if (label != TotalLabel::kPossible || cells_[column].blanks == 0) continue;
    if (Blank& blank = labelled_blank_at_[column]; blank.rows++ == 0) blank.line = line;
  }
  return std::nullopt;
}

// The first row has no number, and has a unit above a column of them.
bool SummaryRows::IsRowOfUnits() const {
  bool has_unit = false;
  for (std::size_t column = 0; column < std::min(first_.cells.size(), all_.size()); ++column) {
    if (first_cells_[column].numbers > 0) return false;
    has_unit = has_unit || (all_[column].numbers > 0 && all_[column].words == 1 && IsUnit(Trim(first_.cells[column])));
  }
  return has_unit;
}

std::optional<SummaryRow> SummaryRows::Finish() const {
  if (first_line_ > 0 && IsRowOfUnits()) return SummaryRow{first_line_, kUnitsRow};
  if (first_line_ > 0 && IsTotal(first_, first_cells_, first_cells_)) return SummaryRow{first_line_, kTotalsRow};
  for (std::size_t column = 0; column < all_.size() && labelled_rows_ < rows_; ++column) {
    const Blank& blank = labelled_blank_at_[column];
    if (blank.rows > 0 && blank.rows == all_[column].blanks) return SummaryRow{blank.line, kTotalsRow};
  }
  return std::nullopt;
}

}  // namespace duet
