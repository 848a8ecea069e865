// Finds a file's header among the lines at its top, and with it the delimiter.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/csv/text_stream.h"

namespace duet {

inline constexpr std::size_t kMaxTitleLines = 100;

struct Header {
  std::vector<std::string> cells;  // Trimmed.
  char delimiter;
  std::uint64_t line;
  std::uint64_t next_line;
  bool has_spaces = false;  // After its delimiters.
};

// Whether two names are equal but for case, spaces and punctuation.
bool SameName(std::string_view a, std::string_view b);

// Takes the line that has the most of the names, and drops the text up to its end. If the options name a line, it is
// the only one tried. Throws BadInput if none has any, or if that line could be a row of data.
Header FindHeader(TextStream& stream, const std::vector<std::string>& names, const FileOptions& options);

}  // namespace duet
