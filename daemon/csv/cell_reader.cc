#include "daemon/csv/cell_reader.h"

#include <algorithm>
#include <utility>

#include "daemon/csv/currencies.h"
#include "daemon/csv/spellings.h"
#include "engine/base/ascii.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/column_rules.h"
#include "engine/values/notations.h"
#include "engine/values/timestamps.h"

namespace duet {
namespace {

constexpr CellReader::Way kPoint = 0;
constexpr CellReader::Way kComma = 1;
// From here on, a whole number that is written with a point has been through a float, which may have rounded it.
constexpr std::size_t kDigitsOfAFloat = 16;
constexpr std::size_t kDigitsOfAYear = 4;

bool IsInfiniteOrNan(std::string_view cell) {
  const std::string word = Lowercase(cell.substr(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0));
  return word == "inf" || word == "infinity" || word == "nan";
}

// Without the zeros that go past the format's places, as in "12.0" for an integer.
std::string Fitted(std::string number, std::uint32_t places) {
  if (std::ranges::all_of(number, [](char c) { return c >= '0' && c <= '9'; })) return number;
  if (ascii::HasAny(number, 'x', 'X')) return number;
  number = WithoutExponent(number);
  const std::size_t point = number.find('.');
  const std::size_t digits = std::min(point, number.size()) - (number.starts_with('-') ? 1 : 0);
  if (ascii::HasAny(number, 'e', 'E') || (places == 0 && point != std::string::npos && digits >= kDigitsOfAFloat))
    throw BadInput("has been rounded by a spreadsheet, as 1.23E+15 is; export the column with all its digits");
  if (point == std::string::npos) return number;
  number.resize(std::max(number.find_last_not_of('0') + 1, std::min(number.size(), point + 1 + places)));
  if (number.ends_with('.')) number.replace(point, 1, digits == 0 ? "0" : "");
  return number;
}

}  // namespace

std::string CellName(std::uint64_t line, const std::string& column) { return fmt::format("line {}, {}", line, column); }

CellReader::CellReader(const InputPort& port, std::string name, const CsvOptions& options)
    : type_(port.type),
      format_(port.format),
      rules_(port.rules),
      name_(std::move(name)),
      first_year_(options.first_year),
      has_year_first_(options.date_order == "ymd") {
  const std::string& given = has_dates() ? options.date_order : options.decimal_mark;
  if (given != "comma" && given != "mdy") attempts_[0].column.emplace(type_, format_, false);
  if (given.empty() || !attempts_[0].column) attempts_[1].column.emplace(type_, format_, false);
}

void CellReader::Fail(std::uint64_t line, std::string_view problem) const {
  throw BadInput("{} {}", CellName(line, name_), problem);
}

std::optional<std::string> CellReader::PlainDate(std::string_view cell, Way way, std::uint64_t line) const {
  if (ParseDate(cell)) return std::string(cell);
  std::optional<DateParts> parts =
      PartsOfDate(cell, has_year_first_ ? DateOrder::kYearFirst : static_cast<DateOrder>(way));
  if (!parts) return std::nullopt;
  if (parts->lacks_century) {
    if (first_year_ == 0)
      Fail(line,
           "has a year of two digits; say which years those stand for, like --first-year 1970 for 1970 to 2069, and "
           "add --date-order ymd if the year comes first");
    parts->year = first_year_ + (parts->year + 100 - first_year_ % 100) % 100;
  }
  const std::optional<std::int64_t> days = DaysOfDate(parts->year, parts->month, parts->day);
  return days ? FormatDate(*days) : std::nullopt;
}

// The column checks the time of day.
std::optional<std::string> CellReader::PlainTime(const std::string& cell, Way way, std::uint64_t line) const {
  if (cell.ends_with(format_ == kDate ? kDaysSuffix : kSecondsSuffix)) return cell;
  if (format_ == kDate) return PlainDate(cell, way, line);
  const auto [date, time] = SplitAtTime(cell);
  std::optional<std::string> text = PlainDate(date, way, line);
  if (text && !time.empty()) text->append(" ").append(time);
  return text;
}

std::optional<std::string> CellReader::Plain(const std::string& cell, Way way, std::uint64_t line) const {
  if (has_dates()) return PlainTime(cell, way, line);
  if (format_ == kUuid) return cell;
  if (const auto truth = rules_ && type_.is_bool() ? SqlTruth(cell) : std::nullopt) return std::string(*truth);
  if (type_.is_float() && IsInfiniteOrNan(cell)) return cell;
  std::optional<std::string> number = type_.is_bool() ? std::nullopt : PlainNumber(cell, way == kPoint ? '.' : ',');
  return number || (!type_.is_bool() && type_.kind != TypeKind::kBits) ? number : PlainTruth(cell);
}

void CellReader::Append(Attempt& attempt, std::string text, std::uint64_t line) const {
  if (!attempt.misfit.empty()) return;
  try {
    Column& column = attempt.column.value();
    if (!has_dates() && !type_.is_float() && format_ != kUuid) text = Fitted(std::move(text), format_.places);
    AppendByRules(rules_, column, [&] { column.AppendText(text); });
  } catch (const BadInput& error) {
    attempt.misfit = fmt::format("{} {}", CellName(line, name_), error.what());
  }
  CheckSize(attempt.column.value(), line);
}

void CellReader::AddMissing(std::uint64_t line) {
  Column& column = ColumnForBoth();
  column.AppendZeros(1);
  if (!way()) ++rows_behind_;
  CheckSize(column, line);
}

void CellReader::CatchUp() {
  if (rows_behind_ == 0) return;
  const Column& read = attempts_[kPoint].column.value();
  const Bytes rows = read.bytes().last(rows_behind_ * read.stride());
  std::ranges::copy(rows, attempts_[kComma].column.value().AppendZeros(std::exchange(rows_behind_, 0)).begin());
}

void CellReader::CheckSize(const Column& column, std::uint64_t line) const {
  if (column.bytes().size() > kMaxValueBytes)
    Fail(line, fmt::format("takes the inputs past the limit of {}", FormatSize(kMaxValueBytes)));
}

void CellReader::CheckCurrency(const std::string& currency, std::uint64_t line) {
  if (!currency_) currency_ = currency;
  if (currency == *currency_) return;
  Fail(line, fmt::format("has {}; a column has the same currency on every row, or on none",
                         currency.empty()     ? "no currency, and the lines above it have one"
                         : currency_->empty() ? "a currency, and the lines above it have none"
                                              : "another currency than the lines above it"));
}

bool CellReader::AppendPlain(std::string_view cell, std::optional<char> mark, Column& column) const {
  if (type_.is_integer() && !has_dates() && format_ != kUuid) return column.AppendShortNumber(cell, mark);
  if (format_ == kDate) return column.AppendPlainDate(cell);
  const auto is_of_number = [&](char c) { return ascii::IsDigit(c) || (c == '.' && mark == '.'); };
  const std::string_view digits = cell.substr(cell.starts_with('-') ? 1 : 0);
  const bool is_plain = format_.is_timestamp() ? ParseDate(SplitAtTime(cell).date).has_value()
                        : type_.is_float()     ? std::ranges::all_of(digits, is_of_number)
                        : type_.is_bool()      ? cell == "0" || cell == "1" || cell == "true" || cell == "false"
                                               : format_ == kUuid;
  if (!is_plain) return false;
  try {
    column.AppendText(cell);
  } catch (const BadInput&) {
    return false;  // The long way gives it more advice.
  }
  return true;
}

bool CellReader::AddPlain(std::string_view cell, std::uint64_t line) {
  if (!currency_ || !currency_->empty() || !attempts_[kPoint].misfit.empty() || !attempts_[kComma].misfit.empty())
    return false;
  const std::optional<Way> only = way();
  const std::optional<char> mark = only ? std::optional(*only == kPoint ? '.' : ',') : std::nullopt;
  Column& column = ColumnForBoth();
  if (!AppendPlain(cell, mark, column)) return false;
  if (!only) ++rows_behind_;
  CheckSize(column, line);
  try {
    if (rules_ && (rules_->digits > 0 || has_dates())) CheckRowsFit(*rules_, column, column.rows() - 1);
  } catch (const BadInput& error) {
    Fail(line, error.what());
  }
  return true;
}

void CellReader::Add(std::string_view cell, std::uint64_t line) {
  if (!AddPlain(cell, line)) AddInEachWay(std::string(cell), line);
}

void CellReader::AddInEachWay(std::string cell, std::uint64_t line) {
  CatchUp();
  const std::string currency = has_dates() || type_.is_bool() || format_ == kUuid ? "" : TakeCurrency(cell);
  std::array<std::optional<std::string>, 2> texts;
  if (attempts_[kPoint].column) texts[kPoint] = Plain(cell, kPoint, line);
  if (attempts_[kComma].column) {
    const bool reads_alike = has_dates()
                                 ? cell.size() > kDigitsOfAYear &&
                                       std::ranges::find_if_not(cell, ascii::IsDigit) == cell.begin() + kDigitsOfAYear
                                 : std::ranges::none_of(cell, [](char c) { return c == '.' || c == ','; });
    texts[kComma] = reads_alike && attempts_[kPoint].column ? texts[kPoint] : Plain(cell, kComma, line);
  }
  if (!texts[0] && !texts[1]) FailUnreadable(cell, line);
  CheckCurrency(currency, line);
  const bool are_equal = texts[0] == texts[1];
  if (texts[0] && texts[1] && !are_equal) {
    if (first_doubt_ == 0) first_doubt_ = line;
    (cell.find(',') == std::string::npos ? doubts_points_ : doubts_commas_) = true;
  }
  for (const Way way : {kPoint, kComma}) {
    Attempt& attempt = attempts_.at(way);
    if (way == kComma && are_equal && attempts_[kPoint].misfit.empty()) {
      const Column& read = attempts_[kPoint].column.value();
      std::ranges::copy(read.bytes().last(read.stride()), attempt.column.value().AppendZeros(1).begin());
    } else if (std::optional<std::string>& text = texts.at(way)) {
      Append(attempt, *std::move(text), line);
    } else if (attempt.column) {
      attempt = {.ruled_out_at = line};
    }
  }
  if (const std::optional<Way> only = way(); only || first_doubt_ == 0) {
    const std::string& misfit = attempts_.at(only.value_or(kPoint)).misfit;
    if (!misfit.empty()) throw BadInput("{}", misfit);
  }
}

void CellReader::FailUnreadable(const std::string& cell, std::uint64_t line) const {
  if (const std::optional<Way> only = way(); only && Plain(cell, 1 - *only, line)) {
    constexpr std::array kNumberWays = {"a decimal point", "a decimal comma"};
    constexpr std::array kDateWays = {"the day first", "the month first"};
    const std::uint64_t settled_at = attempts_.at(1 - *only).ruled_out_at;
    const std::string reason = settled_at > 0 ? fmt::format("line {} has", settled_at)
                                              : fmt::format("--{} says", has_dates() ? "date-order" : "decimal-mark");
    Fail(line,
         fmt::format("does not read with {}, which {}", (has_dates() ? kDateWays : kNumberWays).at(*only), reason));
  }
  if (format_.is_timestamp()) {
    Fail(line, fmt::format("is not a timestamp; write it like 2026-03-01 09:15:00{0} or 1/3/2026 9:15{0}",
                           format_ == kTimestampWithZone ? "+01:00" : ""));
  }
  const std::string_view date = SplitAtTime(cell).date;
  if (has_dates() && (PlainDate(date, 0, line) || PlainDate(date, 1, line))) Fail(line, kHasTimeOfDay);
  if (has_dates()) Fail(line, "is not a date; write it like 2026-03-01, 1/3/2026 or 1 Mar 2026");
  Fail(line, type_.is_bool() ? "is not a bool; write true or false, yes or no, or 1 or 0"
                             : "is not a number; write it like 1250, -12.5 or 1,250.00, with no unit but a currency's "
                               "sign or ISO 4217 code");
}

std::optional<CellReader::Way> CellReader::way() const {
  if (attempts_[0].column && attempts_[1].column) return std::nullopt;
  return attempts_[0].column ? 0 : 1;
}

// Every doubtful cell is like 1.250 or like 1,250. The first is how a clean file writes a type with that many places.
// The second is taken for thousands only as a whole number between commas, which locales with decimal commas do not
// use.
std::optional<CellReader::Way> CellReader::UsualWay(char delimiter) const {
  if (has_dates() || (doubts_points_ && doubts_commas_)) return std::nullopt;
  const bool is_usual = doubts_points_ ? (type_.is_float() || format_.places >= 3) && delimiter != ';'
                                       : !type_.is_float() && format_.places == 0 && delimiter == ',';
  return is_usual ? std::optional(kPoint) : std::nullopt;
}

Column CellReader::Finish(std::optional<Way> otherwise) {
  std::optional<Way> chosen = first_doubt_ == 0 ? way().value_or(kPoint) : way();
  if (!chosen) chosen = otherwise;
  if (!chosen) {
    Fail(first_doubt_, has_dates() ? "could have its day or its month first, and no other row settles it; add "
                                     "--date-order dmy or --date-order mdy"
                                   : "could be a fraction or a number of thousands, and no other row settles it; add "
                                     "--decimal-mark point or --decimal-mark comma");
  }
  if (chosen == kComma) CatchUp();
  Attempt& attempt = attempts_.at(*chosen);
  if (!attempt.misfit.empty()) throw BadInput("{}", attempt.misfit);
  return std::move(attempt.column.value());
}

}  // namespace duet
