#include "daemon/csv/summary_rows.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "daemon/csv/currencies.h"
#include "daemon/csv/labels.h"
#include "engine/base/ascii.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::string_view kTotalsRow = "looks like a row of totals";
constexpr std::size_t kLongestAmount = 40;
constexpr int kMostDigits = 18;
// The worth of the last digit, by the number of decimal places.
constexpr auto kUnitOfPlaces = [] {
  std::array<double, kMostDigits + 1> units{1};
  for (std::size_t places = 1; places < units.size(); ++places) units[places] = units[places - 1] / 10;
  return units;
}();

bool IsLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

std::string_view FirstFilledCell(SummaryRows::Row row) {
  for (const std::string_view cell : row) {
    if (const std::string_view text = Trim(cell); !text.empty()) return text;
  }
  return "";
}

bool IsRule(SummaryRows::Row row) {
  const auto is_dashes = [](std::string_view cell) { return cell.find_first_not_of("-=+: ") == std::string::npos; };
  return std::ranges::all_of(row, is_dashes) && (row.size() > 1 || Trim(row[0]).size() > 1);
}

// Whether it has three capitals at one end, as an amount with a currency's code has.
bool MayHaveCode(std::string_view cell) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  return cell.size() > 4 &&
         ((std::ranges::all_of(cell.substr(0, 3), is_capital) && cell[3] == ' ') ||
          (std::ranges::all_of(cell.substr(cell.size() - 3), is_capital) && ascii::IsDigit(cell[0])));
}

}  // namespace

inline void SummaryRows::Tally::Add(const Tally& other, int sign) {
  for (std::size_t way = 0; way < amount.size(); ++way) amount[way] += sign * other.amount[way];
  numbers += sign * other.numbers;
  words += sign * other.words;
  blanks += sign * other.blanks;
}

inline bool SummaryRows::Tally::IsSumOf(const Tally& others) const {
  constexpr double kRelativeError = 1e-11;
  const auto is_sum = [&](std::size_t way) {
    const double error = std::abs(amount[way] - others.amount[way]) - kRelativeError * std::abs(amount[way]);
    return amount[way] != 0 &&
           (error <= 0 || error * error <= rounding[way] * rounding[way] * static_cast<double>(others.numbers));
  };
  return others.numbers >= 2 && (is_sum(0) || is_sum(1));
}

// Quick and lenient, since it sees every cell of a file.
[[gnu::always_inline]] inline bool SummaryRows::ReadAmount(std::string_view cell, Tally& tally) {
  std::int64_t number = 0;
  int digits = 0;
  int before_point = kMostDigits;
  int before_comma = kMostDigits;
  bool is_negative = false;
  for (const char& c : cell) {
    if (ascii::IsDigit(c)) {
      if (++digits > kMostDigits) return false;
      number = 10 * number + (c - '0');
    } else if (c == '.') {
      before_point = digits;
    } else if (c == ',') {
      before_comma = digits;
    } else if (c == '(' || (c == '-' && (digits == 0 || &c == &cell.back()))) {
      is_negative = true;
    } else if (static_cast<unsigned char>(c) >= 0x80) {
      is_negative = is_negative || cell.starts_with("\u2212");
    } else if (c != ' ' && c != '\'' && c != '$' && c != '%' && c != '+' && c != ')') {
      return false;
    }
  }
  const auto amount = static_cast<double>(is_negative ? -number : number);
  for (std::size_t way = 0; way < tally.amount.size(); ++way) {
    const int places = std::max(0, digits - (way == 0 ? before_point : before_comma));
    tally.amount[way] = amount * kUnitOfPlaces[places];
    // A spreadsheet adds the amounts before it rounds them to cents.
    tally.rounding[way] = places >= 2 ? kUnitOfPlaces[places] : 0;
  }
  return digits > 0;
}

[[gnu::always_inline]] inline void SummaryRows::Count(std::string_view cell, const Tally& above, Tally& tally) const {
  if (!cell.empty() && (cell.front() <= ' ' || cell.back() <= ' ')) cell = Trim(cell);
  if (std::ranges::find(null_words_, cell) != null_words_.end()) cell = "";
  tally.amount = {};
  if (above.numbers == 0 && above.words >= kValuesThatShowAColumn) {
    tally = {.words = cell.empty() ? 0U : 1U, .blanks = cell.empty() ? 1U : 0U};
    return;
  }
  bool is_number = !cell.empty() && !IsLetter(cell.front()) && cell.size() <= kLongestAmount && ReadAmount(cell, tally);
  if (!is_number && cell.size() <= kLongestAmount && MayHaveCode(cell)) {
    std::string amount(cell);
    is_number = !TakeCurrency(amount).empty() && ReadAmount(amount, tally);
  }
  // Accounts write a zero as a dash beside the currency, and a unit of thousands as (000).
  if (!is_number && cell.ends_with('-') && cell.size() <= kLongestAmount)
    is_number = IsCurrency(Trim(cell.substr(0, cell.size() - 1)));
  if (is_number && tally.amount[0] == 0 && IsThousands(cell)) is_number = false;
  tally.numbers = is_number ? 1 : 0;
  tally.blanks = cell.empty() ? 1 : 0;
  tally.words = 1 - tally.numbers - tally.blanks;
}

SummaryRows::Total SummaryRows::AsTotal(Row row, const Tallies& cells, const Tallies& start) const {
  const auto others_in = [&](std::size_t column) {
    Tally others = all_[column];
    if (!start.empty()) others.Add(start[column], -1);
    return others;
  };
  bool is_sum = false;
  for (std::size_t column = 0; column < cells.size() && !is_sum; ++column) {
    if (cells[column].numbers == 0 || !cells[column].IsSumOf(start.empty() ? all_[column] : others_in(column)))
      continue;
    // In a column that counts the rows, from 0 or from 1, 3 is the sum of those above it.
    const bool counts_from_zero =
        !first_cells_.empty() && first_cells_[0].numbers > 0 && first_cells_[0].amount[0] == 0;
    is_sum = column > 0 || cells[0].amount[0] != static_cast<double>(others_in(0).numbers + (counts_from_zero ? 0 : 1));
  }
  if (!is_sum) return Total::kNo;
  Total total = Total::kNo;
  const bool has_words = std::ranges::any_of(cells, [](const Tally& cell) { return cell.words > 0; });
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const Tally others = others_in(column);
    const bool holds_names = column == 0 || (others.words > 0 && !has_words);
    if (!holds_names || cells[column].blanks == 0) continue;
    if (others.blanks == 0) return Total::kYes;
    // The sum of two rows is too often a third by chance.
    if (const std::uint64_t named = others.words + others.numbers; named > 0 && named + others.blanks > 2)
      total = Total::kIfFirstOrLast;
  }
  const auto is_label = [](std::string_view cell) { return LabelOfTotal(Trim(cell)) != TotalLabel::kNone; };
  return std::ranges::any_of(row, is_label) ? Total::kYes : total;
}

std::optional<SummaryRow> SummaryRows::Add(Row row, std::uint64_t line, bool is_data) {
  cells_.resize(all_.size());
  for (std::size_t column = 0; column < cells_.size(); ++column)
    Count(column < row.size() ? row[column] : "", all_[column], cells_[column]);
  const TotalLabel label = is_data ? TotalLabel::kNone : LabelOfTotal(FirstFilledCell(row));
  // A total can follow an empty line too, so the group that has just ended still counts for this row.
  const bool has_groups = before_group_[0].numbers + before_group_[0].words + before_group_[0].blanks > 0;
  const bool may_be_sum = !is_data && std::ranges::any_of(cells_, &Tally::numbers);
  Total total = may_be_sum ? AsTotal(row, cells_, {}) : Total::kNo;
  if (may_be_sum && has_groups) total = std::max(total, AsTotal(row, cells_, before_group_));
  if (label == TotalLabel::kPlain || total == Total::kYes) return SummaryRow{line, kTotalsRow};
  total_if_last_ = total == Total::kIfFirstOrLast ? line : 0;
  if (std::exchange(is_new_group_, false)) before_group_ = all_;

  if (rows_++ == 0 && !is_data) {
    if (IsRule(row)) return SummaryRow{line, "looks like a rule under the header"};
    if (std::ranges::any_of(row, IsThousands) && std::ranges::none_of(cells_, &Tally::numbers))
      return SummaryRow{line, kUnitsRow};
    first_.assign(row.begin(), row.end());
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
  for (std::size_t column = 0; column < std::min(first_.size(), all_.size()); ++column) {
    if (first_cells_[column].numbers > 0) return false;
    has_unit = has_unit || (all_[column].numbers > 0 && all_[column].words == 1 && IsUnit(Trim(first_[column])));
  }
  return has_unit;
}

std::optional<SummaryRow> SummaryRows::Finish() const {
  if (first_line_ > 0 && IsRowOfUnits()) return SummaryRow{first_line_, kUnitsRow};
  const std::vector<std::string_view> first(first_.begin(), first_.end());
  if (first_line_ > 0 && AsTotal(first, first_cells_, first_cells_) != Total::kNo)
    return SummaryRow{first_line_, kTotalsRow};
  if (total_if_last_ > 0) return SummaryRow{total_if_last_, kTotalsRow};
  for (std::size_t column = 0; column < all_.size() && labelled_rows_ < rows_; ++column) {
    const Blank& blank = labelled_blank_at_[column];
    if (blank.rows > 0 && blank.rows == all_[column].blanks) return SummaryRow{blank.line, kTotalsRow};
  }
  return std::nullopt;
}

}  // namespace duet
