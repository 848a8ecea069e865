#include "engine/values/input_reader.h"

#include <algorithm>
#include <array>

#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/text_checks.h"
#include "engine/values/text_hash.h"

namespace duet {
namespace {

// What databases, data frames and spreadsheets write for a missing value. In a text that is not caseless the case
// counts, since Null and Nan are names.
constexpr auto kUsualNullWords = std::to_array<std::string_view>(
    {"NA",   "N/A",  "n/a",    "N.A.",   "n.a.",   "<NA>",   "#NA",     "#N/A",    "#n/a",     "#NV", "NULL",
     "null", "\\N",  "(null)", "<null>", "[NULL]", "<nil>",  "None",    "NaT",     "nan",      "NaN", "NAN",
     "-nan", "-NaN", "#REF!",  "#NAME?", "#NUM!",  "#NULL!", "#VALUE!", "#DIV/0!", "undefined"});
constexpr std::size_t kLongestUsualNullWord = std::ranges::max(kUsualNullWords, {}, &std::string_view::size).size();

constexpr std::string_view kIsBlank = "is blank";
constexpr std::string_view kIsNamed = "is missing, as --null says";

constexpr std::uint8_t Lower(std::uint8_t c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; }

bool EqualInAnyCase(std::string_view a, std::string_view b) { return std::ranges::equal(a, b, {}, Lower, Lower); }

bool IsUsualNullWord(std::string_view word, bool in_any_case) {
  if (word.size() > kLongestUsualNullWord) return false;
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
  if (port_.type.kind == TypeKind::kBits || port_.is_shared) throw BadInput("{}; give it a value", what);
  throw BadInput("{}; give it a value, or declare it optional by writing that word before its type", what);
}

bool InputReader::IsMissing(std::string_view word, bool is_nan_in_doubt) const {
  // No usual word ends in a digit, and most cells do.
  if (null_words_.empty() && !word.empty() && word.back() >= '0' && word.back() <= '9') return false;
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
      port_.is_optional ? "" : "declare the input optional and ",
      may_be_data ? fmt::format(", and if it is data, add --null {}=", Printable(port_.name)) : "");
}

bool InputReader::AppendHash(std::string_view text, Column& column) const {
  const bool caseless = port_.type == kCaselessText;
  const SecretBytes normal = NormalText(text, caseless);
  if (IsMissing(AsText(normal), false)) return false;
  if (!as_written_) CheckTextIsMeant(text, caseless, port_.name);
  CheckCharactersAreKnown(text);
  TextHash hash = HashNormalText(normal);
  std::ranges::copy(hash, column.AppendZeros(1).begin());
  Wipe(hash.data(), hash.size());
  return true;
}

bool InputReader::Append(std::string_view text, Column& column) const {
  const std::size_t row = column.rows();
  const bool is_present = AtRow(column, row, [&] {
    return port_.type.is_text() ? AppendHash(text, column) : !IsMissing(TrimWhiteSpace(text), port_.is_optional);
  });
  if (!is_present) column.AppendZeros(1);
  if (!is_present || port_.type.is_text()) return is_present;
  column.AppendText(text);
  const MutableBytes value = column.bytes().last(column.stride());
  if (!IsNullValue(value)) return true;
  AtRow(column, row, [&] { NeedOptional(kIsNamed); });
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
  column.AppendPacked(present.empty() ? elements : Bytes(cleared), element_size, is_signed);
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
