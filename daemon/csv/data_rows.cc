#include "daemon/csv/data_rows.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

bool IsAmongLines(const Lines& lines, std::uint64_t line) {
  return std::ranges::any_of(lines.ranges, [&](const LineRange& range) { return range.Has(line); });
}

}  // namespace

DataRows::DataRows(TextStream& stream, const Header& header, const FileOptions& options,
                   std::vector<std::string> null_words)
    : stream_(stream),
      header_(header),
      options_(options),
      shape_(header),
      summaries_(shape_.named_columns(), std::move(null_words)),
      split_numbers_(header.delimiter == ',' ? shape_.named_columns() : 0),
      not_yet_skipped_(options.skipped),
      line_(header.next_line),
      blank_row_(header.cells.size()) {}

std::string DataRows::SkipOption(std::uint64_t line, std::uint64_t lines) const {
  return fmt::format("--skip-line {}{}{}", options_.prefix(), line,
                     lines > 1 ? fmt::format("-{}", line + lines - 1) : "");
}

void DataRows::FailInDoubt(std::uint64_t line, std::string_view why) const {
  throw BadInput("line {0} {1}; add {2} to leave it out, or --data-line {3}{0} to read it as it stands", line, why,
                 SkipOption(line, line == line_ ? record_.lines : 1), options_.prefix());
}

void DataRows::ReadMore() {
  if (stream_.text().size() > kMaxRecordBytes) {
    throw BadInput("line {}, the row is longer than the limit of {}; a quote may be unclosed", line_,
                   FormatSize(kMaxRecordBytes));
  }
  stream_.ReadMore();
}

bool DataRows::IsLast(std::size_t bytes) {
  const std::string blanks = std::string(" \t\r\n\x1a") + header_.delimiter;
  for (; stream_.text().find_first_not_of(blanks, bytes) == std::string_view::npos; ReadMore()) {
    if (stream_.has_ended()) return true;
  }
  return false;
}

// A line that is skipped need not be CSV.
bool DataRows::SkipLine() {
  const bool is_named = IsAmongLines(options_.skipped, line_);
  if (!is_named && !not_yet_skipped_.has_last) return false;
  std::size_t bytes = 0;
  while ((bytes = LineBytes(stream_.text(), stream_.has_ended())) == 0 && !stream_.has_ended()) ReadMore();
  if (bytes == 0) return false;
  const bool is_last = not_yet_skipped_.has_last && !Trim(stream_.text().substr(0, bytes)).empty() && IsLast(bytes);
  if (!is_named && !is_last) return false;
  not_yet_skipped_.has_last = not_yet_skipped_.has_last && !is_last;
  std::erase_if(not_yet_skipped_.ranges, [&](const LineRange& range) { return range.Has(line_); });
  stream_.Drop(bytes);
  ++line_;
  return true;
}

bool DataRows::NextRecord() {
  stream_.Drop(record_.bytes);
  line_ += record_.lines;
  while (SkipLine()) summaries_.StartGroup();
  for (;; ReadMore()) {
    try {
      if (ReadRecord(stream_.text(), stream_.has_ended(), header_.delimiter, record_)) return true;
    } catch (const BadInput& error) {
      throw BadInput("line {}, {}", line_, error.what());
    }
    if (stream_.has_ended()) return false;
  }
}

bool DataRows::IsNamedAsData() {
  if (IsAmongLines(options_.data, line_)) return true;
  if (!options_.data.has_last) return false;
  const bool is_last = IsLast(record_.bytes);
  ReadRecord(stream_.text(), stream_.has_ended(), header_.delimiter, record_);  // Its text may have moved.
  return is_last;
}

void DataRows::Check() {
  if (record_.cells.size() > header_.cells.size()) {
    throw BadInput(
        "line {} has more cells than the header on line {}; put quotes around a value that holds a '{}', end the "
        "header with one if every row ends with one, or add {} to leave the line out",
        line_, header_.line, Printable({&header_.delimiter, 1}), SkipOption(line_, record_.lines));
  }
  const bool is_data = IsNamedAsData();
  if (const auto summary = summaries_.Add(record_.cells, line_, is_data)) FailInDoubt(line_, summary->why);
  // A range with no end is for a file's short rows, which is just where a split number hides.
  const auto names_it = [&](const LineRange& range) {
    return range.Has(line_) && range.last < std::numeric_limits<std::uint64_t>::max();
  };
  split_numbers_.Add(record_.cells, line_, std::ranges::any_of(options_.data.ranges, names_it));
  if (is_data) return;
  if (const std::string_view why = shape_.Doubt(record_); !why.empty()) FailInDoubt(line_, why);
  if (header_.delimiter == kNoDelimiter && expects_text_ &&
      CouldBeSeveralCells(stream_.text().substr(0, record_.bytes)))
    FailInDoubt(line_, "has a separator outside quotes, and so more cells than the header");
}

void DataRows::CheckEnd() const {
  if (not_yet_skipped_.has_last) throw BadInput("--skip-line: no row starts on the last line");
  if (!not_yet_skipped_.ranges.empty())
    throw BadInput("--skip-line: no row below the header starts on line {}", not_yet_skipped_.ranges.front().first);
  if (rows_ == 0 && repeat_line_ > 0) FailInDoubt(repeat_line_, "equals the header, and the file has no other row");
  if (allows_blank_rows_ && gap_lines_ > 0) {
    throw BadInput(
        "line {0} and any below it are blank, so they may be rows of missing values or only the end of the file; add "
        "--skip-line {1}{0}- to leave them out, or --data-line {1}{0}- to read them",
        gap_line_, options_.prefix());
  }
  if (const auto summary = summaries_.Finish()) FailInDoubt(summary->line, summary->why);
  if (const auto line = split_numbers_.Finish(summaries_))
    FailInDoubt(*line, "seems to have a number like 1,250.00 that its comma has split, so it needs quotes around it");
}

// Of a blank record. In a file of several columns, a row has its separators.
bool DataRows::CouldBeBlankRow() const {
  if (record_.cells[0] == kEndOfFile) return false;
  return shape_.named_columns() == 1 || (allows_blank_rows_ && record_.cells.size() > 1);
}

bool DataRows::Next() {
  while (!is_gap_) {
    if (!NextRecord()) {
      CheckEnd();
      return false;
    }
    const bool is_one_column = shape_.named_columns() == 1;
    // At the end of a file of one column, "" is how a blank value is told from an empty line.
    if (record_.IsBlank() && !(is_one_column && stream_.text().starts_with("\"\""))) {
      if (allows_blank_rows_ && CouldBeBlankRow() && IsNamedAsData()) break;
      if (CouldBeBlankRow() && gap_lines_++ == 0) gap_line_ = line_;
      summaries_.StartGroup();
    } else if (shape_.RepeatsHeader(record_) && !IsNamedAsData()) {
      if (repeat_line_ == 0) repeat_line_ = line_;
      summaries_.StartGroup();
    } else {
      Check();
      break;
    }
  }
  is_gap_ = gap_lines_ > 0;
  if (is_gap_) --gap_lines_;
  ++rows_;
  return true;
}

}  // namespace duet
