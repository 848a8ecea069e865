#include "daemon/csv/spellings.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

#include "engine/base/ascii.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
constexpr auto kMinusSigns = std::to_array<std::string_view>({"-", "\u2212"});
constexpr auto kGroupMarks =
    std::to_array<std::string_view>({".", ",", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"});
constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto kWeekdays =
    std::to_array<std::string_view>({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
constexpr auto kOrdinals = std::to_array<std::string_view>({"st", "nd", "rd", "th"});
constexpr auto kTruths = std::to_array<std::array<std::string_view, 2>>({{"0", "1"},
                                                                         {"0.0", "1.0"},
                                                                         {"false", "true"},
                                                                         {"f", "t"},
                                                                         {"no", "yes"},
                                                                         {"n", "y"},
                                                                         {"off", "on"},
                                                                         {"falsch", "wahr"},
                                                                         {"faux", "vrai"},
                                                                         {"falso", "verdadero"},
                                                                         {"falso", "vero"},
                                                                         {"onwaar", "waar"},
                                                                         {"nein", "ja"},
                                                                         {"non", "oui"}});

// Each removes what it returns from the front of `text`.
std::string_view TakeRun(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view run(text.begin(), std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; }));
  text.remove_prefix(run.size());
  return run;
}

std::string_view TakeOneOf(std::string_view& text, const auto& choices) {
  for (const std::string_view choice : choices) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return choice;
  }
  return {};
}

bool TakeSign(std::string_view& text) {
  const bool in_brackets = text.starts_with('(') && text.ends_with(')');
  if (in_brackets || (text.size() > 1 && text.ends_with('-'))) {
    text = Trim(text.substr(in_brackets ? 1 : 0, text.size() - (in_brackets ? 2 : 1)));
    return true;
  }
  const bool is_negative = !TakeOneOf(text, kMinusSigns).empty();
  if (!is_negative && text.starts_with('+')) text.remove_prefix(1);
  text = Trim(text);
  return is_negative;
}

// The last group has three digits. Those before it have three, or two as in India.
bool TakeWholePart(std::string_view& text, char mark, std::string& digits) {
  std::string_view group = TakeDigits(text);
  digits += group;
  std::string_view separator;
  std::size_t middle = 0;
  for (std::string_view next;
       !text.empty() && !text.starts_with(mark) && !(next = TakeOneOf(text, kGroupMarks)).empty(); separator = next) {
    if (separator.empty() && (group.empty() || group.size() > 3 || group.starts_with('0'))) return false;
    if (!separator.empty() && middle == 0) middle = group.size() == 2 ? 2 : 3;
    if (!separator.empty() && (next != separator || group.size() != middle)) return false;
    digits += group = TakeDigits(text);
  }
  return separator.empty() || group.size() == 3;
}

// From 1, by three or more of its first letters. Otherwise 0.
std::uint64_t PlaceAmong(const auto& names, std::string_view word) {
  const auto found = std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : found - names.begin() + 1;
}

// A date that went through a timestamp has the time 0:00. With any other, its day could depend on the zone.
std::string_view WithoutMidnight(std::string_view date) {
  const std::size_t colon = date.find(':');
  const std::size_t start = date.find_last_of(" t", colon);
  if (colon == std::string_view::npos || start == std::string_view::npos) return date;
  std::string_view time = date.substr(start + 1);
  const bool has_twelve = time.starts_with("12:") && time.ends_with("am");
  if (has_twelve) time = time.substr(2, time.size() - 4);
  TakeRun(time, "0:. ");
  if (TakeRun(time, "+-").size() == 1) TakeRun(time, "0123456789:");
  return time.empty() || time == "z" || time == "utc" ? date.substr(0, start) : date;
}

}  // namespace

std::optional<std::string> PlainNumber(std::string_view cell, char mark) {
  std::string number = TakeSign(cell) ? "-" : "";
  if (cell.starts_with("0x") || cell.starts_with("0X")) return number.append(cell);
  if (!TakeWholePart(cell, mark, number)) return std::nullopt;
  if (cell.starts_with(mark)) {
    cell.remove_prefix(1);
    number.append(".").append(TakeDigits(cell));
  }
  if (std::ranges::none_of(number, ascii::IsDigit)) return std::nullopt;
  if (cell.empty()) return number;
  number += cell;
  if (TakeRun(cell, "eE").size() != 1 || TakeRun(cell, "+-").size() > 1 || TakeDigits(cell).empty() || !cell.empty())
    return std::nullopt;
  return number;
}

std::string WithoutExponent(const std::string& number) {
  const std::size_t mark = ascii::FindAny(number, 0, 'e', 'E');
  if (mark == number.size()) return number;
  const std::size_t start = number.starts_with('-') ? 1 : 0;
  std::string digits = number.substr(start, mark - start);
  const auto whole = static_cast<std::int64_t>(std::min(digits.find('.'), digits.size()));
  std::erase(digits, '.');
  const std::int64_t point =
      whole + std::clamp<std::int64_t>(std::strtoll(&number[mark + 1], nullptr, 10), -1000, 1000);
  if (std::cmp_greater(point, digits.size())) return number;
  digits.insert(0, std::max<std::int64_t>(1 - point, 0), '0');
  const std::size_t cut = std::max<std::int64_t>(point, 1);
  return fmt::format("{}{}.{}", number.substr(0, start), digits.substr(0, cut), digits.substr(cut));
}

std::optional<DateParts> PartsOfDate(std::string_view cell, DateOrder order) {
  const std::string lower = Lowercase(cell);
  std::vector<std::string_view> numbers;
  std::uint64_t month = 0;
  for (std::string_view rest = WithoutMidnight(lower); TakeRun(rest, " ,./-"), !rest.empty();) {
    if (const std::string_view digits = TakeDigits(rest); !digits.empty()) {
      numbers.push_back(digits);
      TakeOneOf(rest, kOrdinals);
    } else if (const std::string_view word = TakeRun(rest, kLetters); month == 0 && PlaceAmong(kMonths, word) > 0) {
      month = PlaceAmong(kMonths, word);
    } else if (PlaceAmong(kWeekdays, word) == 0) {
      return std::nullopt;
    }
  }
  if (month == 0 && numbers.size() == 1 && numbers[0].size() == 8)
    numbers = {numbers[0].substr(0, 4), numbers[0].substr(4, 2), numbers[0].substr(6)};
  if (numbers.size() != (month == 0 ? 3U : 2U)) return std::nullopt;
  // Into the order day, month, year. No country writes the month first with points.
  if (numbers[0].size() == 4 || (order == DateOrder::kYearFirst && numbers.back().size() != 4)) {
    std::ranges::reverse(numbers);
  } else if (month == 0 && order == DateOrder::kMonthFirst && std::ranges::count(lower, '.') < 2) {
    std::swap(numbers[0], numbers[1]);
  }
  const std::string_view year = numbers.back();
  if (year.size() != 2 && year.size() != 4) return std::nullopt;
  const auto value = [](std::string_view digits) { return ParseUnsigned(digits).value_or(0); };
  return DateParts{value(year), month > 0 ? month : value(numbers[1]), value(numbers[0]), year.size() == 2};
}

std::optional<std::string> PlainTruth(std::string_view cell) {
  const std::string word = Lowercase(cell);
  for (const auto& [no, yes] : kTruths) {
    if (word == no || word == yes) return word == yes ? "1" : "0";
  }
  return std::nullopt;
}

}  // namespace duet
