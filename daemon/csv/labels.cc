#include "daemon/csv/labels.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "daemon/csv/currencies.h"
#include "engine/base/ascii.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::size_t kLongestLabel = 60;
// Only ASCII letters are compared without their case.
constexpr auto kTotalWords = std::to_array<std::string_view>(
    {"total",  "totals",      "subtotal",       "subtotals",     "sub-total", "totale",     "totales",
     "totaal", "totaux",      "totalt",         "sous-total",    "subtotaal", "eindtotaal", "summe",
     "gesamt", "gesamtsumme", "gesamtergebnis", "zwischensumme", "insgesamt", "razem",      "celkem",
     "toplam", "yhteensä",    "Итого",          "ИТОГО",         "Всего",     "合计",       "总计",
     "小计",   "合計",        "総計",           "總計",          "小計",      "합계"});
// These are also names, or kinds of entry.
constexpr auto kWeakWords =
    std::to_array<std::string_view>({"sum", "suma", "summa", "somme", "balance", "ergebnis", "all"});
constexpr auto kQualifiers = std::to_array<std::string_view>(
    {"grand", "sub", "overall", "net", "gross", "amount", "sum", "general", "général", "geral", "generale"});
constexpr auto kLegalForms = std::to_array<std::string_view>(
    {"ltd", "limited", "inc", "llc", "llp", "plc", "corp", "co", "gmbh", "ag", "sa", "s.a", "se", "sas", "bv", "nv"});
constexpr auto kCounted = std::to_array<std::string_view>({"row", "rows", "record", "records"});
constexpr auto kUnits = std::to_array<std::string_view>(
    {"%",    "kg",     "g",     "mg",      "t",       "lb",        "lbs",      "km",    "m",       "cm",
     "mm",   "m2",     "m²",    "m3",      "m³",      "l",         "ml",       "s",     "ms",      "sec",
     "min",  "h",      "hours", "days",    "years",   "kw",        "kwh",      "mwh",   "°c",      "°f",
     "pcs",  "pieces", "units", "count",   "percent", "thousands", "millions", "mio",   "dollars", "euros",
     "euro", "cents",  "int",   "integer", "number",  "numeric",   "decimal",  "float", "double"});

constexpr std::uint8_t HashOfEnds(std::string_view word) { return 7 * (word.front() | 0x20) + (word.back() | 0x20); }

// A bit for each size that a word of totals has, by its ends. It rules out most words at once.
constexpr auto kSizesByEnds = [] {
  static_assert(kLongestLabel < 64);
  std::array<std::uint64_t, 256> sizes{};
  const auto add = [&](std::string_view word) { sizes[HashOfEnds(word)] |= std::uint64_t{1} << word.size(); };
  std::ranges::for_each(kTotalWords, add);
  std::ranges::for_each(kWeakWords, add);
  return sizes;
}();

bool IsAmong(const auto& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

std::string_view WithoutPunctuation(std::string_view word) {
  const auto is_punctuation = [](char c) {
    return c == '(' || c == ')' || c == '[' || c == ']' || c == '*' || c == '=' || c == ':' || c == '.' || c == ',' ||
           c == '-' || c == ' ';
  };
  while (!word.empty() && is_punctuation(word.front())) word.remove_prefix(1);
  while (!word.empty() && is_punctuation(word.back())) word.remove_suffix(1);
  return word;
}

std::vector<std::string_view> WordsOf(std::string_view cell) {
  std::vector<std::string_view> words;
  for (const std::string_view each : Split(cell, ' ')) {
    if (const std::string_view word = WithoutPunctuation(each); !word.empty()) words.push_back(word);
  }
  return words;
}

bool MayBeWordOfTotals(std::string_view word) {
  return !word.empty() && !ascii::IsDigit(word.front()) && (kSizesByEnds[HashOfEnds(word)] >> word.size() & 1) == 1;
}

TotalLabel LabelOfWord(std::string_view word) {
  if (!MayBeWordOfTotals(word)) return TotalLabel::kNone;
  const std::string lower = Lowercase(word);
  if (IsAmong(kTotalWords, lower)) return TotalLabel::kPlain;
  return IsAmong(kWeakWords, lower) ? TotalLabel::kPossible : TotalLabel::kNone;
}

// What a database's client prints below a table.
bool IsCountOfRows(std::string_view cell) {
  if (!cell.starts_with('(') && !cell.ends_with(" selected.")) return false;
  const std::vector<std::string_view> words = WordsOf(cell);
  return words.size() >= 2 && ParseUnsigned(words[0]) && IsAmong(kCounted, words[1]);
}

}  // namespace

TotalLabel LabelOfTotal(std::string_view cell) {
  if (cell.size() > kLongestLabel) return TotalLabel::kNone;
  // Most cells are a number or a single word.
  const auto is_letter_or_digit = [](char c) {
    return ascii::IsDigit(c) || (ascii::Lower(c) >= 'a' && ascii::Lower(c) <= 'z');
  };
  if (!cell.empty() && is_letter_or_digit(cell.front()) && is_letter_or_digit(cell.back()) &&
      !ascii::HasAny(cell, ' ') && !MayBeWordOfTotals(cell))
    return TotalLabel::kNone;
  if (IsCountOfRows(cell)) return TotalLabel::kPlain;
  const std::string_view text = WithoutPunctuation(cell);
  const TotalLabel label = std::max(LabelOfWord(WithoutPunctuation(text.substr(0, text.find(' ')))),
                                    LabelOfWord(WithoutPunctuation(text.substr(text.rfind(' ') + 1))));
  if (label == TotalLabel::kNone) return label;
  const std::vector<std::string_view> words = WordsOf(cell);
  if (IsAmong(kLegalForms, Lowercase(words.back()))) return TotalLabel::kNone;
  const auto is_of_label = [](std::string_view word) {
    return LabelOfWord(word) == TotalLabel::kPlain || IsAmong(kQualifiers, Lowercase(word)) || IsCurrency(word);
  };
  const bool has_colon = cell.starts_with(words.front()) && cell.substr(words.front().size()).starts_with(':') &&
                         LabelOfWord(words.front()) != TotalLabel::kNone;
  return has_colon || (label == TotalLabel::kPlain && std::ranges::all_of(words, is_of_label)) ? TotalLabel::kPlain
                                                                                               : TotalLabel::kPossible;
}

bool IsThousands(std::string_view cell) {
  const std::size_t first = cell.find('0');
  // A code like A-000 or X000 is none.
  const std::string_view before = Trim(cell.substr(0, std::min(cell.find('\''), first)));
  return first > 0 && (before.empty() || before == "(" || IsCurrency(WithoutPunctuation(before))) &&
         cell.find_first_of("123456789.,") == std::string_view::npos && std::ranges::count(cell, '0') == 3 &&
         cell.substr(first).starts_with("000");
}

bool IsUnit(std::string_view cell) {
  if (IsThousands(cell)) return true;
  if (cell.size() > kLongestLabel) return false;
  if ((cell.starts_with('(') && cell.ends_with(')')) || (cell.starts_with('[') && cell.ends_with(']'))) return true;
  return std::ranges::any_of(WordsOf(cell), [](std::string_view word) {
    word = word.substr(0, word.find('/'));
    return IsCurrency(word) || IsAmong(kUnits, Lowercase(word));
  });
}

}  // namespace duet
