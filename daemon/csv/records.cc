#include "daemon/csv/records.h"

#include <algorithm>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// From after the opening quote. Returns the place after the closing one, or npos.
std::size_t ReadQuoted(std::string_view text, std::size_t at, std::string& cell) {
  for (std::size_t quote = 0; (quote = text.find('"', at)) != std::string_view::npos; at = quote + 2) {
    cell += text.substr(at, quote - at);
    if (!text.substr(quote).starts_with("\"\"")) return quote + 1;
    cell += '"';
  }
  return std::string_view::npos;
}

std::uint64_t LineEndsIn(std::string_view text) {
  std::uint64_t ends = 0;
  for (std::size_t at = 0; at < text.size(); ++at)
    ends += text[at] == '\n' || (text[at] == '\r' && !text.substr(at).starts_with("\r\n")) ? 1 : 0;
  return ends;
}

}  // namespace

bool Record::IsBlank() const {
  constexpr std::string_view kEndOfFile = "\x1a";  // Old exports end with it.
  return std::ranges::all_of(cells, [&](const std::string& cell) { return Trim(cell).empty() || cell == kEndOfFile; });
}

std::size_t LineBytes(std::string_view text, bool is_all) {
  // Some programs on Windows end a line with two returns and a feed.
  constexpr std::string_view kLongestEnd = "\r\r\n";
  const std::size_t at = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
  const std::string_view rest = text.substr(at);
  if (!is_all && rest.size() < kLongestEnd.size()) return 0;
  return at + (rest.starts_with(kLongestEnd) ? 3 : rest.starts_with("\r\n") ? 2 : rest.empty() ? 0 : 1);
}

bool ReadRecord(std::string_view text, bool is_all, char delimiter, Record& record) {
  const auto end_of_cell = [&](std::size_t at) {
    while (at < text.size() && text[at] != delimiter && text[at] != '\n' && text[at] != '\r') ++at;
    return at;
  };
  std::size_t cells = 0;
  record.lines = 1;
  std::size_t at = 0;
  for (bool has_more = !text.empty(); has_more;) {
    // The cells of the last record lend their memory.
    if (cells == record.cells.size()) record.cells.emplace_back();
    std::string& cell = record.cells[cells++];
    cell.clear();
    const std::size_t start = std::min(text.find_first_not_of(' ', at), text.size());
    const bool is_quoted = text.substr(start).starts_with('"');
    if (is_quoted) at = ReadQuoted(text, start + 1, cell);
    if (at == std::string_view::npos && is_all)
      throw BadInput("column {}: its quote is never closed", cells);
    if (at == std::string_view::npos) return false;
    const std::string_view plain = text.substr(at, end_of_cell(at) - at);
    if (is_quoted && !Trim(plain).empty())
      throw BadInput("column {}: text follows its closing quote; within quotes, write a quote twice", cells);
    record.lines += is_quoted ? LineEndsIn(cell) : 0;
    if (!is_quoted) cell = plain;
    at += plain.size();
    has_more = at < text.size() && text[at] == delimiter && delimiter != kNoDelimiter;
    if (has_more) ++at;
  }
  record.cells.resize(cells);
  const std::size_t end = LineBytes(text.substr(at), is_all);
  if (text.empty() || (!is_all && end == 0)) return false;
  record.bytes = at + end;
  return true;
}

}  // namespace duet
