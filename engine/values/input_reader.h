// Reads the rows of one input, and tells which of them are missing. A blank always is. Words such as NA and NULL may be
// data or may be missing, so they are errors until the caller says which.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "engine/values/column.h"
#include "engine/values/signature.h"

namespace duet {

class TextHasher;
class TextRows;

// Of the words that one request names as missing.
inline constexpr std::size_t kMaxNullWords = 256;
inline constexpr std::size_t kMaxNullWordBytes = 256;

// Its methods throw BadInput, with words that follow the input's name and never hold a value.
class InputReader {
 public:
  // The `null_words` are missing. An empty one among them says that every other word is data, as `as_written` does,
  // which also stops the checks of text_checks.h.
  InputReader(const InputPort& port, std::span<const std::string> null_words, bool as_written);

  // Appends a row, of zeros if the value is missing. Returns whether it is present. The row of a text comes from
  // `hasher`, which is that column's. With none, the text is only checked, and its row is zero. Its normal form is
  // added to `kept`, if there is one.
  bool Append(std::string_view text, Column& column, TextHasher* hasher, TextRows* kept = nullptr) const;
  // Appends elements as Column::AppendPacked does. `present` is empty, or has a bit for each. Appends a bool for each
  // to `presence`, which is null unless the input is optional.
  void AppendPacked(Bytes elements, std::size_t element_size, bool is_signed, Bytes present, Column& column,
                    Column* presence) const;
  // For a trimmed cell of a table, in an input that is no text. There "nan" is in doubt even for a float.
  bool IsMissingCell(std::string_view cell) const { return IsMissing(cell, true); }

 private:
  // Unless the text is missing.
  bool AppendHash(std::string_view text, TextHasher* hasher, TextRows* kept) const;
  // `word` is trimmed, and in its normal form if the input is text.
  bool IsMissing(std::string_view word, bool is_nan_in_doubt) const;
  bool IsNullValue(Bytes row) const { return !null_values_.empty() && null_values_.contains(AsText(row)); }
  void NeedOptional(std::string_view what) const;

  const InputPort& port_;
  bool as_written_;
  bool other_words_are_data_;
  std::set<std::string, std::less<>> null_words_;
  // The rows that those words read as, so that -999 also stands for -999.00.
  std::set<std::string, std::less<>> null_values_;
};

// Throws BadInput if a request names too many words as missing, or too long a one.
void CheckNullWords(std::span<const std::string> words);

}  // namespace duet
