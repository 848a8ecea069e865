// Cuts text into records and cells (RFC 4180), with any line ends, and spaces allowed around a quoted cell.
#pragma once

#include <array>
#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/bytes.h"

namespace duet {

inline constexpr std::size_t kMaxRecordBytes = 4 * kMiB;
// Text is less likely to hold an earlier one than a later one.
inline constexpr std::array kDelimiters = {'\t', ';', '|', ','};
// A line is then one cell.
inline constexpr char kNoDelimiter = '\n';
// Old exports end with it.
inline constexpr std::string_view kEndOfFile = "\x1a";

struct Record {
  // They point into the text that was read, or into `unescaped` for one with a doubled quote.
  std::vector<std::string_view> cells;
  std::forward_list<std::string> unescaped;
  std::size_t bytes = 0;
  std::uint64_t lines = 0;
  bool has_bare_quote = false;  // In a cell that does not start with one.

  bool IsBlank() const;
};

// Of the first line with its end, whatever quotes it has. 0 if it may go on in text that has not come yet.
std::size_t LineBytes(std::string_view text, bool is_all);

// Reads the first record. Returns false if there is none, or if it may go on in text that has not come yet. Throws
// BadInput if its quotes do not pair up.
bool ReadRecord(std::string_view text, bool is_all, char delimiter, Record& record);

}  // namespace duet
