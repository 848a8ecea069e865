#include "daemon/csv/row_shape.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "engine/base/ascii.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// The header of a joined file can still have that file's byte-order mark, and so quotes that were not taken off.
std::string_view NameIn(std::string_view cell) {
  constexpr std::string_view kMark = "\ufeff";
  if (!cell.starts_with(kMark)) return Trim(cell);
  cell = Trim(cell.substr(kMark.size()));
  return cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"') ? cell.substr(1, cell.size() - 2) : cell;
}

std::uint8_t InitialOf(std::string_view name) { return ascii::Lower(name.front()); }

std::size_t SeparatorsIn(std::string_view line, char separator, bool may_precede_space) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = line.find(separator, at)) != std::string_view::npos;)
    count += !line.substr(++at).starts_with(' ') || may_precede_space ? 1 : 0;
  return count;
}

// Like 7"Oak, oiled", where a quoted value lost the separator before it and was then cut at its own comma. A quote for
// inches comes before a space or ends its cell.
bool HasQuotesAcrossCells(const Record& row) {
  bool is_open = false;
  for (const std::string_view untrimmed : row.cells) {
    const std::string_view cell = Trim(untrimmed);
    if (std::ranges::count(cell, '"') % 2 == 0) continue;
    if (is_open && cell.ends_with('"')) return true;
    const std::string_view quoted = cell.substr(cell.find('"') + 1);
    is_open = !quoted.empty() && !quoted.starts_with(' ');
  }
  return false;
}

}  // namespace

RowShape::RowShape(const Header& header) : header_(header), named_(header.cells.size()) {
  while (header.cells[named_ - 1].empty()) --named_;
  for (const std::string& name : header.cells) {
    names_[name.size()].insert(Lowercase(name));
    if (!name.empty()) initials_.set(InitialOf(name));
  }
}

bool RowShape::RepeatsHeader(const Record& row) const {
  return named_ > 1 && std::ranges::equal(row.cells, header_.cells, {}, NameIn);
}

bool RowShape::HasOnlyNames(const Record& row) const {
  if (const std::string_view first = NameIn(row.cells[0]); !first.empty() && !initials_[InitialOf(first)]) return false;
  std::set<std::string> seen;
  return std::ranges::all_of(row.cells, [&](std::string_view cell) {
    const std::string_view name = NameIn(cell);
    const auto alike = names_.find(name.size());
    return alike != names_.end() && alike->second.contains(Lowercase(name)) &&
           (name.empty() || seen.insert(Lowercase(name)).second);
  });
}

// Whether each of its lines would complete a row if its quotes were ordinary characters, as those of 12" and of a ditto
// mark are. The commas of an address come before spaces, and seldom in just that number.
bool RowShape::HoldsRows(std::string_view cell, std::size_t column) const {
  // Whatever doubled the quotes within it also meant those around it.
  if (cell.find('"') != std::string_view::npos) return false;
  const std::vector<std::string_view> lines = Split(cell, cell.find('\n') == std::string_view::npos ? '\r' : '\n');
  const std::size_t in_a_row = header_.cells.size() - 1;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool is_inner = i > 0 && i + 1 < lines.size();
    if (is_inner && Trim(lines[i]).empty()) continue;
    const std::size_t wanted = is_inner ? in_a_row : i == 0 ? in_a_row - column : column;
    if (SeparatorsIn(lines[i], header_.delimiter, header_.has_spaces || header_.delimiter == '\t') != wanted)
      return false;
  }
  return lines.size() > 1 && in_a_row > 0;
}

std::string_view RowShape::Doubt(const Record& row) {
  const std::size_t width = row.cells.size();
  if (width < named_) return "has fewer cells than the header, so a separator may be lost";
  // Where the header ends in separators, the rows may have them or not.
  if (first_width_ == 0) first_width_ = width;
  if (width + 1 == first_width_ || width == first_width_ + 1)
    return "has one cell more or less than the first row, so its cells may have moved";
  if (!std::ranges::all_of(std::span(row.cells).subspan(named_), [](const auto& cell) { return Trim(cell).empty(); }))
    return "has a value past the header's last name, so a value may have been split, and need quotes around it";
  if (row.has_bare_quote && HasQuotesAcrossCells(row))
    return "has a quote that opens within one cell and closes in another, so a separator may be lost";
  for (std::size_t column = 0; row.lines > 1 && column < width; ++column) {
    if (HoldsRows(row.cells[column], column))
      return "has a quoted cell that seems to hold further rows, so its quote may be a stray one";
  }
  return HasOnlyNames(row) ? "looks like another header" : "";
}

[[gnu::flatten]] bool CouldBeSeveralCells(std::string_view line) {
  if (!std::apply([&](auto... separators) { return ascii::HasAny(line, separators...); }, kDelimiters)) return false;
  return !Trim(line).starts_with('"') && std::ranges::any_of(kDelimiters, [&](char separator) {
    return SeparatorsIn(Trim(line), separator, false) > 0;
  });
}

}  // namespace duet
