#include "daemon/csv/header.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "daemon/csv/records.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/text_hash.h"

namespace duet {
namespace {

constexpr std::size_t kLongestHeaderCell = 1024;

// Nothing for text that can be no name.
std::optional<TextHash> KeyOfName(std::string_view name) {
  if (name.size() > kLongestHeaderCell || !IsUtf8(name)) return std::nullopt;
  std::string kept(name);
  for (std::size_t at = 0; (at = kept.find("\u00a0")) != std::string::npos;) kept.erase(at, 2);
  std::erase_if(kept, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  if (Trim(name).empty()) return std::nullopt;
  return HashText(kept.empty() ? name : kept, true);
}

bool HasOutsideQuotes(std::string_view text, char wanted) {
  bool is_quoted = false;
  return std::ranges::any_of(text, [&](char c) {
    is_quoted = is_quoted != (c == '"');
    return c == wanted && !is_quoted;
  });
}

// Whether the header's line is better cut at another delimiter, whichever names that gives. Otherwise "Account,Name"
// could pass for one name, and "Amount, EUR;Payee" for a column "Amount" that ends at each decimal comma.
bool HasLikelierDelimiter(std::string_view line, std::string_view below, char delimiter) {
  below = Trim(below);
  below = below.substr(0, LineBytes(below, true));
  const bool is_cut = delimiter != kNoDelimiter && HasOutsideQuotes(line, delimiter);
  return std::ranges::any_of(
      kDelimiters.begin(), is_cut ? std::ranges::find(kDelimiters, delimiter) : kDelimiters.end(),
      [&](char other) { return HasOutsideQuotes(line, other) && (!is_cut || HasOutsideQuotes(below, other)); });
}

// A first line like "sep=;" is how a file tells spreadsheets its delimiter.
std::optional<char> DeclaredDelimiter(std::string_view text) {
  constexpr std::string_view kStart = "sep=";
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (!line.starts_with(kStart) || line.size() != kStart.size() + 1) return std::nullopt;
  return std::ranges::count(kDelimiters, line.back()) > 0 ? std::optional(line.back()) : std::nullopt;
}

struct Candidate {
  Header header{};
  std::size_t start = 0;
  std::size_t end = 0;
  std::size_t names = 0;
  std::size_t filled = 0;  // Cells.
  bool follows_gap = false;
  std::size_t alike_above = 0;  // Lines with as many cells, and as many of them filled, since the last gap.

  // Of two with as many names the earlier is the header, unless it is a title, or part of a narrower table above a gap.
  bool Beats(const Candidate& other) const {
    if (names != other.names) return names > other.names;
    if (header.line == other.header.line) return header.cells.size() > other.header.cells.size();
    const auto displaces = [](const Candidate& later, const Candidate& earlier) {
      return later.filled > earlier.filled && later.alike_above == 0 && (earlier.filled == 1 || later.follows_gap);
    };
    return header.line > other.header.line ? displaces(*this, other) : !displaces(other, *this);
  }
};

std::vector<Candidate> LinesAtTop(std::string_view text, bool is_all, char delimiter, const std::set<TextHash>& keys) {
  std::vector<Candidate> lines;
  Record record;
  for (std::uint64_t line = 1, bytes = 0; line <= kMaxTitleLines + 1; line += record.lines) {
    const std::string_view rest = text.substr(bytes);
    try {
      if (!ReadRecord(rest, is_all, delimiter, record)) break;
    } catch (const BadInput&) {
      // A title need not be CSV.
      record = {.bytes = LineBytes(rest, true), .lines = 1};
    }
    Candidate candidate{.header = {.delimiter = delimiter, .line = line, .next_line = line + record.lines},
                        .start = bytes,
                        .end = bytes + record.bytes};
    bytes = candidate.end;
    for (const std::string_view cell : record.cells) candidate.header.cells.emplace_back(TrimWhiteSpace(cell));
    candidate.header.has_spaces = record.cells.size() > 1 && record.cells[1].starts_with(' ');
    std::set<TextHash> found;
    for (const std::string& cell : candidate.header.cells) {
      const std::optional<TextHash> key = KeyOfName(cell);
      if (key && keys.contains(*key)) found.insert(*key);
      candidate.filled += cell.empty() ? 0 : 1;
    }
    candidate.names = found.size();
    candidate.follows_gap = !lines.empty() && lines.back().filled == 0;
    for (auto above = lines.rbegin(); above != lines.rend() && above->filled > 0; ++above)
      candidate.alike_above +=
          above->header.cells.size() == record.cells.size() && above->filled >= candidate.filled ? 1 : 0;
    lines.push_back(std::move(candidate));
  }
  return lines;
}

}  // namespace

bool SameName(std::string_view a, std::string_view b) {
  const std::optional<TextHash> key = KeyOfName(a);
  return key && key == KeyOfName(b);
}

Header FindHeader(TextStream& stream, const std::vector<std::string>& names, const FileOptions& options) {
  const std::uint64_t line = options.header_line;
  while (stream.text().size() < kMaxRecordBytes / 4 && stream.ReadMore()) {
  }
  std::set<TextHash> keys;
  for (const std::string& name : names) {
    if (const std::optional<TextHash> key = KeyOfName(name)) keys.insert(*key);
  }
  const std::string_view text = stream.text();
  const std::optional<char> declared = DeclaredDelimiter(text);
  const auto is_cut_rightly = [&](const Candidate& each) {
    const Header& header = each.header;
    if (declared) return header.delimiter == *declared;
    // --column can spell out a name that holds a delimiter.
    if (header.delimiter == kNoDelimiter && std::ranges::count(names, header.cells[0]) > 0) return true;
    return !HasLikelierDelimiter(text.substr(each.start, each.end - each.start), text.substr(each.end),
                                 header.delimiter);
  };
  Candidate best;
  for (const char delimiter : {kNoDelimiter, ',', ';', '\t', '|'}) {
    for (Candidate& each : LinesAtTop(text, stream.has_ended(), delimiter, keys)) {
      if (each.names > 0 && (line == 0 || each.header.line == line) && each.Beats(best) && is_cut_rightly(each))
        best = std::move(each);
    }
  }
  if (Trim(stream.text()).empty()) throw BadInput("it is empty; a table needs its header, even with no rows");
  if (best.names == 0) {
    throw BadInput(
        "no column {} has an input's name; rename the columns, or add --column NAME=HEADER",
        line > 0 ? fmt::format("on line {}", line) : fmt::format("in its first {} lines", kMaxTitleLines + 1));
  }
  // A value can happen to be one input's name, as "email" is a kind of contact.
  if (line == 0 && best.names == 1 && best.alike_above > 0 && (!declared || best.header.line != 2)) {
    throw BadInput(
        "only line {0} has an input's name, and it could be a row of data; add --column NAME=HEADER for the "
        "real header, or --header-line {1}{0}",
        best.header.line, options.prefix());
  }
  stream.Drop(best.end);
  return best.header;
}

}  // namespace duet
