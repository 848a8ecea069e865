#include "daemon/csv/labels.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "daemon/csv/currencies.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::size_t kLongestLabel = 60;
// Only ASCII letters are compared without their case.
constexpr auto kTotalWords = std::to_array<std::string_view>(
    {"total", "totals", "subtotal", "subtotals", "sub-total", "totale", "totales", "totaal", "totaux", "totalt", "sous-total",
     "subtotaal", "eindtotaal", "summe", "gesamt", "gesamtsumme", "gesamtergebnis", "zwischensumme", "insgesamt", "razem",
     "celkem", "toplam", "yhteensä", "Итого", "ИТОГО", "Всего", "合计", "总计", "小计", "合計", "総計", "總計", "小計", "합계"});
// These are also names, or kinds of entry.
constexpr auto kWeakWords = std::to_array<std::string_view>({"sum", "suma", "summa", "somme", "balance", "ergebnis"});
constexpr auto kQualifiers = std::to_array<std::string_view>(
    {"grand", "sub", "overall", "net", "gross", "amount", "sum", "general", "général", "geral", "generale"});
constexpr auto kLegalForms = std::to_array<std::string_view>(
    {"ltd", "limited", "inc", "llc", "llp", "plc", "corp", "co", "gmbh", "ag", "sa", "s.a", "se", "sas", "bv", "nv"});
constexpr auto kCounted = std::to_array<std::string_view>({"row", "rows", "record", "records"});
constexpr auto kUnits = std::to_array<std::string_view>(
    {"%", "kg", "g", "mg", "t", "lb", "lbs", "km", "m", "cm", "mm", "m2", "m²", "m3", "m³", "l", "ml", "s", "ms", "sec", "min", "h",
     "hours", "days", "years", "kw", "kwh", "mwh", "°c", "°f", "pcs", "pieces", "units", "count", "percent", "thousands", "millions", "mio",
     "dollars", "euros", "euro", "cents", "int", "integer", "number", "numeric", "decimal", "float", "double"});

bool IsAmong(const auto& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

// Without the punctuation around each.
std::vector<std::string_view> WordsOf(std::string_view cell) {
  constexpr std::string_view kPunctuation = "()[]*=:.,-";
  std::vector<std::string_view> words;
  for (std::string_view word : Split(cell, ' ')) {
    word.remove_prefix(std::min(word.find_first_not_of(kPunctuation), word.size()));
    if (!word.empty()) words.push_back(word.substr(0, word.find_last_not_of(kPunctuation) + 1));
  }
  return words;
}

TotalLabel LabelOfWord(std::string_view word) {
  const std::string lower = Lowercase(word);
  if (IsAmong(kTotalWords, lower)) return TotalLabel::kPlain;
  return IsAmong(kWeakWords, lower) ? TotalLabel::kPossible : TotalLabel::kNone;
}

}  // namespace

TotalLabel LabelOfTotal(std::string_view cell) {
  if (cell.size() > kLongestLabel) return TotalLabel::kNone;
  // Most cells are ids or amounts: one word, which has a digit or an '@'.
  if (cell.find(' ') == std::string_view::npos &&
      std::ranges::any_of(cell, [](char c) { return (c >= '0' && c <= '9') || c == '@'; }))
    return TotalLabel::kNone;
  const std::vector<std::string_view> words = WordsOf(cell);
  if (words.empty()) return TotalLabel::kNone;
  // What a database's client prints below a table.
  if (words.size() >= 2 && ParseUnsigned(words[0]) && IsAmong(kCounted, words[1]) &&
      (cell.starts_with('(') || words.back() == "selected"))
    return TotalLabel::kPlain;
  const TotalLabel label = std::max(LabelOfWord(words.front()), LabelOfWord(words.back()));
  if (label == TotalLabel::kNone || IsAmong(kLegalForms, Lowercase(words.back()))) return TotalLabel::kNone;
  const auto is_of_label = [](std::string_view word) {
    return LabelOfWord(word) == TotalLabel::kPlain || IsAmong(kQualifiers, Lowercase(word)) || IsCurrency(word);
  };
  const bool has_colon = words.front().data() == cell.data() && cell.substr(words.front().size()).starts_with(':');
  return has_colon || (label == TotalLabel::kPlain && std::ranges::all_of(words, is_of_label)) ? TotalLabel::kPlain
                                                                                              : TotalLabel::kPossible;
}

bool IsUnit(std::string_view cell) {
  if (cell.size() > kLongestLabel) return false;
  if ((cell.starts_with('(') && cell.ends_with(')')) || (cell.starts_with('[') && cell.ends_with(']'))) return true;
  return std::ranges::any_of(WordsOf(cell), [](std::string_view word) {
    word = word.substr(0, word.find('/'));
    return IsCurrency(word) || IsAmong(kUnits, Lowercase(word));
  });
}

}  // namespace duet
