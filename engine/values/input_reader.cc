#include "engine/values/input_reader.h"

#include <algorithm>
#include <array>

#include "engine/base/ascii.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/column_rules.h"
#include "engine/values/text_checks.h"
#include "engine/values/text_hash.h"
#include "engine/values/text_hasher.h"
#include "engine/values/text_rows.h"

namespace duet {
namespace {

// What databases, data frames and spreadsheets write for a missing value. In a text that is not caseless the case
// counts, since Null and Nan are names.
constexpr auto kUsualNullWords = std::to_array<std::string_view>(
    {"NA",   "N/A",  "n/a",    "N.A.",   "n.a.",   "<NA>",   "#NA",     "#N/A",    "#n/a",     "#NV", "NULL",
     "null", "\\N",  "(null)", "<null>", "[NULL]", "<nil>",  "None",    "NaT",     "nan",      "NaN", "NAN",
     "-nan", "-NaN", "#REF!",  "#NAME?", "#NUM!",  "#NULL!", "#VALUE!", "#DIV/0!", "undefined"});
constexpr std::size_t kLongestUsualNullWord = std::ranges::max(kUsualNullWords, {}, &std::string_view::size).size();
// A bit for each size that one of them has, by the low bits of its first character. It rules out most texts at once.
constexpr auto kNullWordSizesByStart = [] {
  std::array<std::uint32_t, 32> sizes{};
  for (const std::string_view word : kUsualNullWords) sizes.at(word.front() & 0x1f) |= 1U << word.size();
  return sizes;
}();

constexpr std::string_view kIsBlank = "is blank";
constexpr std::string_view kIsNamed = "is missing, as --null says";

constexpr std::size_t kLongestPlainText = 256;

// Such a text is its own normal form, but for its case, and every version of Unicode knows its characters.
bool IsPlainText(std::string_view text) {
  return !text.empty() && text.size() <= kLongestPlainText && text.front() != ' ' && text.back() != ' ' &&
         ascii::IsPrintable(text);
}

bool EqualInAnyCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, ascii::Lower, ascii::Lower);
}

bool IsUsualNullWord(std::string_view word, bool in_any_case) {
  if (word.size() > kLongestUsualNullWord) return false;
  if (word.empty() || (kNullWordSizesByStart.at(word.front() & 0x1f) >> word.size() & 1) == 0) return false;
  return std::ranges::any_of(kUsualNullWords, [&](std::string_view usual) {
    return in_any_case ? EqualInAnyCase(word, usual) : word == usual;
  });
}

bool IsNanWord(std::string_view word) { return EqualInAnyCase(word.substr(word.starts_with('-') ? 1 : 0), "nan"); }

// With ASCII in place of its full-width forms. Empty if it has none.
SecretBytes Narrowed(std::string_view word) {
  constexpr std::int32_t kFirstWide = 0xff01;
  constexpr std::int32_t kLastWide = 0xff5e;
  constexpr char kFirstByteOfWide = '\xef';
  SecretBytes narrow;
  if (word.find(kFirstByteOfWide) == std::string_view::npos) return narrow;
  for (std::string_view before = word; !word.empty(); before = word) {
    const std::int32_t point = TakeCharacter(word);
    if (point < 0) return {};
    if (point >= kFirstWide && point <= kLastWide) {
      narrow.push_back(point - kFirstWide + '!');
    } else {
      narrow.insert(narrow.end(), before.begin(), before.end() - word.size());
    }
  }
  return narrow;
}

// Names the row in the errors of `read`.
auto AtRow(const Column& column, std::size_t row, const auto& read) {
  try {
    return read();
  } catch (const BadInput& error) {
    column.FailAt(row, error.what());
  }
}

}  // namespace

InputReader::InputReader(const InputPort& port, std::span<const std::string> null_words, bool as_written)
    : port_(port), as_written_(as_written), other_words_are_data_(as_written) {
  for (const std::string& given : null_words) {
    const SecretBytes normal =
        Reading("a word for --null", [&] { return NormalText(given, port.type == kCaselessText); });
    const SecretBytes narrow = Narrowed(AsText(normal));
    const std::string_view word = AsText(narrow.empty() ? normal : narrow);
    other_words_are_data_ = other_words_are_data_ || word.empty();
    if (word.empty() || !null_words_.emplace(word).second || port.type.is_text() || port.type.is_bool()) continue;
    Column value(port.type, port.format, false);
    try {
      value.AppendText(word);
    } catch (const BadInput&) {
      continue;  // It is no value of the type.
    }
    null_values_.emplace(AsText(value.bytes()));
  }
}

void InputReader::NeedOptional(std::string_view what) const {
  if (port_.is_optional) return;
  if (port_.rules) throw BadInput("{}, and its column is NOT NULL; give it a value, or leave the row out", what);
  if (port_.type.kind == TypeKind::kBits || port_.is_shared) throw BadInput("{}; give it a value", what);
  throw BadInput(
      "{}; give it a value, or declare it optional by writing that word before its type{}", what,
      port_.type.is_text() ? "" : ". A missing value then reads as 0, so test present(x) where that matters");
}

bool InputReader::IsMissing(std::string_view word, bool is_nan_in_doubt) const {
  // No usual word ends in a digit, and most cells do.
  if (null_words_.empty() && !word.empty() && ascii::IsDigit(word.back())) return false;
  const SecretBytes narrow = Narrowed(word);
  if (!narrow.empty()) word = AsText(narrow);
  if (word.empty() || null_words_.contains(word)) {
    NeedOptional(word.empty() ? kIsBlank : kIsNamed);
    return true;
  }
  if (!IsUsualNullWord(word, port_.type != kText)) return false;
  const bool is_nan = port_.type.is_float() && IsNanWord(word);
  const bool may_be_data = port_.type.is_text() || is_nan;
  if (may_be_data && (other_words_are_data_ || (is_nan && !is_nan_in_doubt))) return false;
  throw BadInput(
      "looks like the mark of a missing value; if it is one, {}name that word with --null WORD{} (in the API, nulls)",
      port_.is_optional ? ""
      : port_.rules     ? "let the column be NULL and "
                        : "declare the input optional and ",
      may_be_data ? fmt::format(", and if it is data, add --null {}=", Printable(port_.name)) : "");
}

bool InputReader::AppendHash(std::string_view text, TextHasher* hasher, TextRows* kept) const {
  const bool caseless = port_.type == kCaselessText;
  const bool is_plain = IsPlainText(text);
  std::array<char, kLongestPlainText> lower;
  SecretBytes general;
  std::string_view normal = text;
  if (!is_plain) {
    general = NormalText(text, caseless);
    normal = AsText(general);
  } else if (caseless) {
    ascii::CopyInLowerCase(text, lower.data());
    normal = {lower.data(), text.size()};
  }
  const bool may_be_missing = !is_plain || text.size() <= kLongestUsualNullWord || !null_words_.empty();
  if (may_be_missing && IsMissing(normal, false)) return false;
  // A plain text has no invisible character, so it is in doubt only if it looks like a number.
  if (!as_written_ && (!is_plain || ascii::IsDigit(text.front()))) CheckTextIsMeant(text, caseless, port_.name);
  if (!is_plain) CheckCharactersAreKnown(text);
  if (port_.rules) CheckTextFits(*port_.rules, normal);
  if (hasher != nullptr) hasher->Append(normal);
  if (kept != nullptr) kept->Add(normal);
  return true;
}

bool InputReader::Append(std::string_view text, Column& column, TextHasher* hasher, TextRows* kept) const {
  bool is_present = false;
  try {
    is_present =
        port_.type.is_text() ? AppendHash(text, hasher, kept) : !IsMissing(TrimWhiteSpace(text), port_.is_optional);
  } catch (const BadInput& error) {
    column.FailAt(column.rows(), error.what());
  }
  if (!is_present || (port_.type.is_text() && hasher == nullptr)) column.AppendZeros(1);
  if (!is_present && kept != nullptr) kept->Add("");
  if (!is_present || port_.type.is_text()) return is_present;
  AppendByRules(port_.rules, column, [&] { column.AppendText(port_.rules ? SqlSpelling(text, column) : text); });
  const MutableBytes value = column.bytes().last(column.stride());
  if (!IsNullValue(value)) return true;
  AtRow(column, column.rows() - 1, [&] { NeedOptional(kIsNamed); });
  std::ranges::fill(value, 0);
  return false;
}

void InputReader::AppendPacked(Bytes elements, std::size_t element_size, bool is_signed, Bytes present, Column& column,
                               Column* presence) const {
  const std::size_t first = column.rows();
  const std::size_t rows = element_size == 0 ? 0 : elements.size() / element_size;
  if (!present.empty() && present.size() != DivideRoundingUp(rows, 8)) {
    throw BadInput("has {} bytes in `present`, and its {} need {}", present.size(), Counted(rows, "element"),
                   DivideRoundingUp(rows, 8));
  }
  const auto is_given = [&](std::size_t row) { return present.empty() || ((present[row / 8] >> (row % 8)) & 1) == 1; };
  // The element of a missing row may hold anything.
  SecretBytes cleared(elements.begin(), present.empty() ? elements.begin() : elements.end());
  for (std::size_t row = 0; row < rows && !present.empty(); ++row) {
    if (!is_given(row)) std::fill_n(&cleared[row * element_size], element_size, 0);
  }
  AppendByRules(port_.rules, column,
                [&] { column.AppendPacked(present.empty() ? elements : Bytes(cleared), element_size, is_signed); });
  const MutableBytes flags = presence != nullptr ? presence->AppendZeros(rows) : MutableBytes();
  std::ranges::fill(flags, 1);
  if (present.empty() && null_values_.empty()) return;
  for (std::size_t row = 0; row < rows; ++row) {
    const MutableBytes value = column.bytes().subspan((first + row) * column.stride(), column.stride());
    if (is_given(row) && !IsNullValue(value)) continue;
    AtRow(column, first + row, [&] { NeedOptional(is_given(row) ? kIsNamed : kIsBlank); });
    std::ranges::fill(value, 0);
    flags[row] = 0;
  }
}

void CheckNullWords(std::span<const std::string> words) {
  if (words.size() > kMaxNullWords) throw BadInput("there are more words than the limit of {}", kMaxNullWords);
  if (std::ranges::any_of(words, [](const std::string& word) { return word.size() > kMaxNullWordBytes; }))
    throw BadInput("a word is longer than the limit of {} bytes", kMaxNullWordBytes);
}

}  // namespace duet
