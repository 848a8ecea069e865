#include "daemon/csv/row_reader.h"

#include <algorithm>
#include <set>
#include <utility>

#include "daemon/csv/labels.h"
#include "daemon/csv/spellings.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/bit_string.h"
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
  Target& target = targets_.emplace_back(Target{.column = column,
                                                .input = inputs_.Open(name, !is_single, giver),
                                                .is_single = is_single,
                                                .is_optional = port.is_optional});
  if (port.type.is_text()) {
    rows_.ExpectText();
  } else {
    target.input_reader = &inputs_.ReaderOf(target.input);
    target.reader.emplace(port, ColumnName(column), options_);
  }
}

std::string_view RowReader::Cell(std::size_t column) const {
  if (column >= rows_.cells().size()) Fail(column, "is missing, since the row ends before it");
  const std::string_view cell = TrimWhiteSpace(rows_.cells()[column]);
  // How exports keep a spreadsheet from changing an id.
  return cell.size() >= 3 && cell.starts_with("=\"") && cell.ends_with('"') ? Trim(cell.substr(2, cell.size() - 3))
                                                                            : cell;
}

bool RowReader::IsMissing(const Target& target, std::string_view cell) const {
  try {
    return target.input_reader->IsMissingCell(cell);
  } catch (const BadInput& error) {
    Fail(target.column, error.what());
  }
}

void RowReader::AddValue(Target& target, std::string_view cell) {
  try {
    const bool is_missing = IsMissing(target, cell);
    if (target.is_optional) target.presence.push_back(is_missing ? 0 : 1);
    if (is_missing) return target.reader->AddMissing(rows_.line());
    target.reader->Add(cell, rows_.line());
  } catch (const BadInput& error) {
    const bool is_unit = rows_.is_first() && IsUnit(cell) && cell.find_first_of("0123456789") == std::string_view::npos;
    if (is_unit) throw BadInput("line {} {}; add {} to leave it out", rows_.line(), kUnitsRow, rows_.SkipOption());
    if (cell.find_first_of("123456789") != std::string_view::npos) throw;
    const bool lacks_advice =
        target.is_optional && std::string_view(error.what()).find("--null") == std::string_view::npos;
    throw BadInput("{}; if {}the line is no data, add {}", error.what(),
                   lacks_advice ? "it stands for a missing value, name it with --null WORD; if " : "",
                   rows_.SkipOption());
  }
}

void RowReader::Add(Target& target) {
  if (target.first && target.column >= rows_.cells().size()) return;
  // Only --data-line lets a short row through, for files that leave out the blank cells at the end.
  const std::string_view cell = target.is_optional && target.column >= rows_.cells().size() ? "" : Cell(target.column);
  if (target.first) {
    if (!cell.empty() && cell != *target.first)
      Fail(target.column, "differs from the first row, and its input is a single value");
    return;
  }
  if (target.is_single) target.first = cell;
  if (target.reader) return AddValue(target, cell);
  try {
    inputs_.AddText(target.input, cell);
  } catch (const BadInput& error) {
    throw BadInput("{}: {}{}", CellName(rows_.line(), ColumnName(target.column)), error.what(),
                   cell.empty() ? "; if the line is no data, add " + rows_.SkipOption() : "");
  }
}

void RowReader::Finish(Target& target) {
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
  const Column column = target.reader->Finish(otherwise);
  SecretBytes present(DivideRoundingUp(target.presence.size(), 8));
  PackLowBits(target.presence, present);
  Reading(ColumnName(target.column), [&] { inputs_.AddColumn(target.input, column, present); });
}

std::uint64_t RowReader::Run() {
  const auto needs_each_row = [](const Target& target) { return !target.is_single && !target.is_optional; };
  const bool has_rows = inputs_.signature().is_query() || !std::ranges::all_of(targets_, &Target::is_single);
  if (has_rows && required_.empty() && std::ranges::none_of(targets_, needs_each_row)) rows_.AllowBlankRows();
  std::uint64_t rows = 0;
  for (; rows_.Next(); ++rows) {
    for (Target& target : targets_) Add(target);
    for (const std::size_t column : required_) {
      if (Cell(column).empty())
        Fail(column, "is blank, and its column is NOT NULL; give it a value, or leave the row out");
    }
    for (const auto& [column, cells] : kept_) cells->Add(column < rows_.cells().size() ? Cell(column) : "");
    if (has_decimal_comma_ || !rows_.has_inner_comma()) continue;
    has_decimal_comma_ = std::ranges::any_of(rows_.cells(), [](std::string_view cell) {
      return cell.find(',') != std::string_view::npos && PlainNumber(Trim(cell), ',') && !PlainNumber(Trim(cell), '.');
    });
  }
  for (Target& target : targets_) Finish(target);
  return rows;
}

}  // namespace duet
