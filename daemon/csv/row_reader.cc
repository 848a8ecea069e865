#include "daemon/csv/row_reader.h"

#include <algorithm>
#include <set>
#include <utility>

#include "daemon/csv/labels.h"
#include "daemon/csv/spellings.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/text_hash.h"

namespace duet {

std::string RowReader::ColumnName(std::size_t column) const {
  return fmt::format("column {} ({})", column + 1, Printable(header_.cells[column]));
}

void RowReader::Fail(std::size_t column, std::string_view problem) const {
  throw BadInput("{} {}", CellName(rows_.line(), ColumnName(column)), problem);
}

void RowReader::Give(std::size_t column, const std::string& name, std::optional<Party> giver) {
  const InputPort& port = inputs_.PortOf(name, giver);
  const bool is_single = port.rows == InputPort::Rows::kOne;
  Target& target = targets_.emplace_back(Target{column, inputs_.Open(name, !is_single, giver), is_single});
  if (port.type.is_text()) {
    rows_.ExpectText();
  } else {
    target.reader.emplace(port.type, port.format, ColumnName(column), options_);
  }
}

std::string_view RowReader::Cell(std::size_t column) const {
  if (column >= rows_.cells().size()) Fail(column, "is missing, since the row ends before it");
  const std::string_view cell = TrimWhiteSpace(rows_.cells()[column]);
  // How exports keep a spreadsheet from changing an id.
  return cell.size() >= 3 && cell.starts_with("=\"") && cell.ends_with('"') ? Trim(cell.substr(2, cell.size() - 3))
                                                                            : cell;
}

void RowReader::AddValue(CellReader& reader, std::string_view cell) {
  try {
    reader.Add(std::string(cell), rows_.line());
  } catch (const BadInput& error) {
    const bool is_unit = rows_.is_first() && IsUnit(cell) && cell.find_first_of("0123456789") == std::string_view::npos;
    if (is_unit) throw BadInput("line {} {}; add {} to leave it out", rows_.line(), kUnitsRow, rows_.SkipOption());
    if (cell.find_first_of("123456789") != std::string_view::npos) throw;
    throw BadInput("{}; if the line is no data, add {}", error.what(), rows_.SkipOption());
  }
}

void RowReader::Add(Target& target) {
  if (target.first && target.column >= rows_.cells().size()) return;
  const std::string_view cell = Cell(target.column);
  if (target.first) {
    if (!cell.empty() && cell != *target.first)
      Fail(target.column, "differs from the first row, and its input is a single value");
    return;
  }
  if (target.is_single) target.first = cell;
  if (target.reader) return AddValue(*target.reader, cell);
  try {
    inputs_.AddText(target.input, cell);
  } catch (const BadInput& error) {
    throw BadInput("{}: {}", CellName(rows_.line(), ColumnName(target.column)), error.what());
  }
}

void RowReader::Finish(const Target& target) {
  if (target.is_single && !target.first)
    throw BadInput("{} has no row, and its input is a single value", ColumnName(target.column));
  if (!target.reader) return;
  std::set<CellReader::Way> ways;
  for (const Target& other : targets_) {
    if (!other.reader || other.reader->has_dates() != target.reader->has_dates()) continue;
    if (const std::optional<CellReader::Way> way = other.reader->way()) ways.insert(*way);
  }
  std::optional<CellReader::Way> otherwise = ways.size() == 1 ? std::optional(*ways.begin()) : std::nullopt;
  // A column that is no input may be anything, so a decimal comma there only raises a doubt.
  if (!otherwise && !has_decimal_comma_) otherwise = target.reader->UsualWay(header_.delimiter);
  inputs_.AddColumn(target.input, target.reader->Finish(otherwise));
}

void RowReader::Run() {
  while (rows_.Next()) {
    for (Target& target : targets_) Add(target);
    for (const auto& [column, cells] : kept_) cells->Add(column < rows_.cells().size() ? Cell(column) : "");
    if (has_decimal_comma_ || !rows_.has_inner_comma()) continue;
    has_decimal_comma_ = std::ranges::any_of(rows_.cells(), [](std::string_view cell) {
      return cell.find(',') != std::string_view::npos && PlainNumber(Trim(cell), ',') && !PlainNumber(Trim(cell), '.');
    });
  }
  for (const Target& target : targets_) Finish(target);
}

}  // namespace duet
