#include "daemon/csv/row_reader.h"

#include <algorithm>
#include <set>
#include <utility>

#include "daemon/csv/labels.h"
#include "engine/base/ascii.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/bit_string.h"
#include "engine/values/text_hash.h"

namespace duet {

std::string RowReader::ColumnName(std::size_t column) const {
  return fmt::format("column {} ({})", column + 1, Printable(header_.cells[column]));
}

void RowReader::Fail(std::size_t column, std::string_view problem) const {
  throw BadInput("{} {}", CellName(row().line, ColumnName(column)), problem);
}

void RowReader::Give(std::size_t column, const std::string& name, std::optional<Party> giver) {
  const InputPort& port = inputs_.PortOf(name, giver);
  const bool is_single = port.rows == InputPort::Rows::kOne;
  Target& target = targets_.emplace_back(Target{.column = column,
                                                .input = inputs_.Open(name, !is_single, giver),
                                                .is_single = is_single,
                                                .is_optional = port.is_optional});
  if (port.type.is_text()) {
    data_.ExpectText();
    if (!is_single && port.characters == 0) target.waiting.emplace(WaitingTexts{});
  } else {
    target.input_reader = &inputs_.ReaderOf(target.input);
    target.reader.emplace(port, ColumnName(column), options_);
  }
}

std::string_view RowReader::Cell(std::size_t column) const {
  if (column >= row().width) Fail(column, "is missing, since the row ends before it");
  std::string_view cell = rows_.value().Cell(column);
  if (!cell.empty() && ascii::IsVisible(cell.front()) && ascii::IsVisible(cell.back()) && cell.front() != '=')
    return cell;
  cell = TrimWhiteSpace(cell);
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
    if (is_missing) return target.reader->AddMissing(row().line);
    target.reader->Add(cell, row().line);
  } catch (const BadInput& error) {
    const bool is_unit =
        lines_.rows() == 0 && IsUnit(cell) && cell.find_first_of("0123456789") == std::string_view::npos;
    if (is_unit) throw BadInput("line {} {}; add {} to leave it out", row().line, kUnitsRow, SkipOption());
    if (cell.find_first_of("123456789") != std::string_view::npos) throw;
    const bool lacks_advice =
        target.is_optional && std::string_view(error.what()).find("--null") == std::string_view::npos;
    throw BadInput("{}; if {}the line is no data, add {}", error.what(),
                   lacks_advice ? "it stands for a missing value, name it with --null WORD; if " : "", SkipOption());
  }
}

void RowReader::Add(Target& target) {
  if (target.first && target.column >= row().width) return;
  // Only --data-line lets a short row through, for files that leave out the blank cells at the end.
  const std::string_view cell = target.is_optional && target.column >= row().width ? "" : Cell(target.column);
  if (target.first) {
    if (!cell.empty() && cell != *target.first)
      Fail(target.column, "differs from the first row, and its input is a single value");
    return;
  }
  if (target.is_single) target.first = cell;
  target.reader ? AddValue(target, cell) : AddText(target, cell);
}

void RowReader::AddWaitingTexts(Target& target) {
  if (!target.waiting || target.waiting->texts.empty()) return;
  auto& [bytes, size, texts, lines] = *target.waiting;
  const Column& column = inputs_.so_far()[target.input].value();
  const std::size_t before = column.rows();
  try {
    inputs_.AddTexts(target.input, texts);
  } catch (const BadInput& error) {
    const std::uint64_t line = lines[std::min(column.rows() - before, lines.size() - 1)];
    target.waiting.reset();
    throw BadInput("{}: {}", CellName(line, ColumnName(target.column)), error.what());
  }
  size = 0;
  texts.clear();
  lines.clear();
}

void RowReader::AddText(Target& target, std::string_view cell) {
  constexpr std::size_t kMostWaiting = 256;
  if (std::optional<WaitingTexts>& waiting = target.waiting) {
    const bool may_wait = (target.is_optional || !cell.empty()) && cell.size() <= waiting->bytes.size();
    if (!may_wait || waiting->size + cell.size() > waiting->bytes.size() || waiting->texts.size() == kMostWaiting)
      AddWaitingTexts(target);
    if (may_wait) {
      char* const place = waiting->bytes.data() + std::exchange(waiting->size, waiting->size + cell.size());
      waiting->texts.emplace_back(place, std::ranges::copy(cell, place).out);
      return waiting->lines.push_back(row().line);
    }
  }
  try {
    inputs_.AddText(target.input, cell);
  } catch (const BadInput& error) {
    throw BadInput("{}: {}{}", CellName(row().line, ColumnName(target.column)), error.what(),
                   cell.empty() ? "; if the line is no data, add " + SkipOption() : "");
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
  if (!otherwise && !rows_.value().has_decimal_comma()) otherwise = target.reader->UsualWay(header_.delimiter);
  const Column column = target.reader->Finish(otherwise);
  SecretBytes present(DivideRoundingUp(target.presence.size(), 8));
  PackLowBits(target.presence, present);
  Reading(ColumnName(target.column), [&] { inputs_.AddColumn(target.input, column, present); });
}

void RowReader::AddRow() {
  for (Target& target : targets_) Add(target);
  for (const std::size_t column : required_) {
    if (Cell(column).empty())
      Fail(column, "is blank, and its column is NOT NULL; give it a value, or leave the row out");
  }
  for (const auto& [column, cells] : kept_) cells->Add(column < row().width ? Cell(column) : "");
}

RowLines RowReader::Run() {
  const auto needs_each_row = [](const Target& target) { return !target.is_single && !target.is_optional; };
  const bool has_rows = inputs_.signature().is_query() || !std::ranges::all_of(targets_, &Target::is_single);
  if (has_rows && required_.empty() && std::ranges::none_of(targets_, needs_each_row)) data_.AllowBlankRows();
  std::vector<std::size_t> columns = required_;
  for (const Target& target : targets_) columns.push_back(target.column);
  for (const auto& [column, cells] : kept_) columns.push_back(column);
  RowBatches& rows = rows_.emplace(data_, std::move(columns));
  try {
    for (; rows.Next(); lines_.Add(row().line)) AddRow();
  } catch (const BadInput&) {
    // A mistake in a text that waits is on an earlier line.
    for (Target& target : targets_) AddWaitingTexts(target);
    throw;
  }
  for (Target& target : targets_) AddWaitingTexts(target);
  for (Target& target : targets_) Finish(target);
  return std::move(lines_);
}

}  // namespace duet
