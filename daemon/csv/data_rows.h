// The rows below a header that hold data. Skips the lines that are empty or that the options name, and refuses a row
// that may be no data, or whose cells may have moved.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/csv/file_options.h"
#include "daemon/csv/header.h"
#include "daemon/csv/records.h"
#include "daemon/csv/row_shape.h"
#include "daemon/csv/split_numbers.h"
#include "daemon/csv/summary_rows.h"
#include "daemon/csv/text_stream.h"

namespace duet {

class DataRows {
 public:
  // The `null_words` count as blanks in the search for totals.
  DataRows(TextStream& stream, const Header& header, const FileOptions& options, std::vector<std::string> null_words);

  // In a file of one column, a number can hold a comma without quotes, and text should not.
  void ExpectText() { expects_text_ = true; }
  // For a file whose arrays are all optional, in which a row of blank cells may be data.
  void AllowBlankRows() { allows_blank_rows_ = true; }
  // Returns false at the end. Throws BadInput, which names the line and the options that settle it.
  bool Next();

  const std::vector<std::string_view>& cells() const { return is_gap_ ? blank_row_ : record_.cells; }
  std::uint64_t line() const { return is_gap_ ? gap_line_ : line_; }
  std::uint64_t lines() const { return is_gap_ ? 1 : record_.lines; }
  // Whether a cell may hold a comma.
  bool has_inner_comma() const {
    return stream_.text().substr(0, record_.bytes).find(header_.delimiter == ',' ? '"' : ',') != std::string_view::npos;
  }
  // The option that skips those lines. It reads nothing that Next changes.
  std::string SkipOption(std::uint64_t line, std::uint64_t lines) const;

 private:
  bool NextRecord();
  bool SkipLine();
  bool IsNamedAsData();
  bool CouldBeBlankRow() const;
  void ReadMore();
  // Whether only empty lines follow this many bytes. It may read on, and so move the text.
  bool IsLast(std::size_t bytes);
  void Check();
  void CheckEnd() const;
  [[noreturn]] void FailInDoubt(std::uint64_t line, std::string_view why) const;

  TextStream& stream_;
  const Header& header_;
  const FileOptions& options_;
  RowShape shape_;
  SummaryRows summaries_;
  SplitNumbers split_numbers_;
  bool expects_text_ = false;
  bool allows_blank_rows_ = false;
  Lines not_yet_skipped_;
  Record record_;
  std::uint64_t line_;
  std::uint64_t rows_ = 0;
  std::uint64_t repeat_line_ = 0;  // The first that repeats the header.
  // The lines above `record_` that could be blank rows are, since it follows them. They come before it.
  const std::vector<std::string_view> blank_row_;
  std::uint64_t gap_line_ = 0;  // The first of them.
  std::uint64_t gap_lines_ = 0;
  bool is_gap_ = false;
};

}  // namespace duet
