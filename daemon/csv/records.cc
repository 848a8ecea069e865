#include "daemon/csv/records.h"

#include <algorithm>

#include "engine/base/ascii.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// From after the opening quote. Returns the place after the closing one, or npos.
std::size_t ReadQuoted(std::string_view text, std::size_t at, Record& record) {
  std::string* whole = nullptr;
  for (std::size_t quote = 0; (quote = text.find('"', at)) != std::string_view::npos; at = quote + 2) {
    const std::string_view part = text.substr(at, quote - at);
    if (!text.substr(quote).starts_with("\"\"")) {
      record.cells.push_back(whole == nullptr ? part : std::string_view(whole->append(part)));
      return quote + 1;
    }
    if (whole == nullptr) whole = &record.unescaped.emplace_front();
    whole->append(part).push_back('"');
  }
  return std::string_view::npos;
}

std::uint64_t LineEndsIn(std::string_view text) {
  std::uint64_t ends = 0;
  for (std::size_t at = 0; (at = ascii::FindAny(text, at, '\n', '\r')) < text.size(); ++at)
    ends += text.substr(at).starts_with("\r\n") ? 0 : 1;
  return ends;
}

// Of the line end with which `rest` starts. 0 if there is none, or if it may go on in text that has not come yet.
std::size_t LineEndBytes(std::string_view rest, bool is_all) {
  // Some programs on Windows end a line with two returns and a feed.
  constexpr std::string_view kLongestEnd = "\r\r\n";
  if (rest.empty() || (!is_all && rest.size() < kLongestEnd.size())) return 0;
  if (rest.front() == '\n') return 1;
  return rest.starts_with("\r\n") ? 2 : rest.starts_with(kLongestEnd) ? 3 : 1;
}

// `after` lies between the last cell's closing quote and its separator.
void EndQuotedCell(std::string_view after, Record& record) {
  if (!Trim(after).empty())
    throw BadInput("column {}: text follows its closing quote; within quotes, write a quote twice",
                   record.cells.size());
  record.lines += LineEndsIn(record.cells.back());
}

// A bit for each of the first 64 bytes, which tells whether it is that character.
std::uint64_t PlacesOf(char wanted, std::string_view text) {
  constexpr std::uint64_t kLow = ascii::InEachByte(0x7f);
  constexpr std::uint64_t kGather = 0x0002'0408'1020'4081;
  std::uint64_t places = 0;
  for (std::size_t at = 0; at < 64; at += ascii::kWordBytes) {
    const std::uint64_t word = ascii::WordAt(text, at) ^ ascii::InEachByte(wanted);
    places |= (~(((word & kLow) + kLow) | word | kLow) * kGather >> 56) << at;
  }
  return places;
}

// The quick way for a line with no quote, which does not guess at the length of each cell. Returns false for any other
// line, and near the end of the text.
bool ReadPlainRecord(std::string_view text, char delimiter, Record& record) {
  constexpr std::size_t kLongestLine = 4 * kKiB;
  const std::size_t feed = text.substr(0, kLongestLine).find('\n');
  if (feed == std::string_view::npos || feed == 0 || feed + 64 > text.size() || delimiter == kNoDelimiter) return false;
  const std::string_view line = text.substr(0, text[feed - 1] == '\r' ? feed - 1 : feed);
  if (line.find('"') != std::string_view::npos || line.find('\r') != std::string_view::npos) return false;
  std::size_t start = 0;
  for (std::size_t block = 0; block < line.size(); block += 64) {
    std::uint64_t places = PlacesOf(delimiter, text.substr(block));
    if (line.size() - block < 64) places &= (std::uint64_t{1} << (line.size() - block)) - 1;
    for (; places != 0; places &= places - 1) {
      const std::size_t end = block + std::countr_zero(places);
      record.cells.emplace_back(text.data() + start, end - start);
      start = end + 1;
    }
  }
  record.cells.emplace_back(text.data() + start, line.size() - start);
  record.bytes = feed + 1;
  return true;
}

}  // namespace

bool Record::IsBlank() const {
  return std::ranges::all_of(cells, [&](std::string_view cell) { return Trim(cell).empty() || cell == kEndOfFile; });
}

std::size_t LineBytes(std::string_view text, bool is_all) {
  const std::size_t at = ascii::FindAny(text, 0, '\n', '\r');
  const std::size_t end = LineEndBytes(text.substr(at), is_all);
  return end == 0 && !is_all ? 0 : at + end;
}

[[gnu::flatten]] bool ReadRecord(std::string_view text, bool is_all, char delimiter, Record& record) {
  const auto end_of_cell = [&](std::size_t at) {
    for (;; ++at) {
      at = ascii::FindAny(text, at, delimiter, '\n', '\r', '"');
      if (at == text.size() || text[at] != '"') return at;
      record.has_bare_quote = true;
    }
  };
  record.has_bare_quote = false;
  record.cells.clear();
  record.unescaped.clear();
  record.lines = 1;
  if (ReadPlainRecord(text, delimiter, record)) return true;
  std::size_t at = 0;
  for (bool has_more = !text.empty(); has_more;) {
    std::size_t start = at;
    while (start < text.size() && text[start] == ' ') ++start;
    const bool is_quoted = start < text.size() && text[start] == '"';
    if (is_quoted) at = ReadQuoted(text, start + 1, record);
    if (at == std::string_view::npos && is_all)
      throw BadInput("column {}: its quote is never closed", record.cells.size() + 1);
    if (at == std::string_view::npos) return false;
    const std::string_view plain(text.data() + at, end_of_cell(at) - at);
    if (is_quoted) {
      EndQuotedCell(plain, record);
    } else {
      record.cells.emplace_back(plain.data(), plain.size());
    }
    at += plain.size();
    has_more = at < text.size() && text[at] == delimiter && delimiter != kNoDelimiter;
    if (has_more) ++at;
  }
  const std::size_t end = LineEndBytes(text.substr(at), is_all);
  if (text.empty() || (!is_all && end == 0)) return false;
  record.bytes = at + end;
  return true;
}

}  // namespace duet
