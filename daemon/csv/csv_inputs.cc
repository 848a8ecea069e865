#include "daemon/csv/csv_inputs.h"

#include <algorithm>
#include <utility>

#include "daemon/csv/header.h"
#include "daemon/csv/row_reader.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// One that is spelled exactly so outranks the others.
std::optional<std::size_t> ColumnCalled(const Header& header, const std::string& name) {
  const bool has_exact = std::ranges::count(header.cells, name) > 0;
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    if (has_exact ? header.cells[column] != name : !SameName(header.cells[column], name)) continue;
    if (found) {
      throw BadInput("line {}: columns {} and {} could both be '{}'; rename one", header.line, *found + 1, column + 1,
                     Printable(name));
    }
    found = column;
  }
  return found;
}

}  // namespace

CsvInputs::CsvInputs(const CsvOptions& options, InputCollector& inputs)
    : options_(options), inputs_(inputs), kept_(options.kept.size()) {
  for (const std::string_view option : options.columns) {
    const std::size_t equals = option.find('=');
    if (equals == std::string_view::npos) throw BadInput("--column takes NAME=HEADER, like 'spend=Order total'");
    const Mapping mapping{std::string(Trim(option.substr(0, equals))), std::string(Trim(option.substr(equals + 1)))};
    if (!inputs.Knows(mapping.name)) Reading("--column", [&] { inputs.FailUnknown(mapping.name); });
    if (std::ranges::count(mappings_, mapping.name, &Mapping::name) > 0)
      throw BadInput("--column names {} twice", mapping.name);
    mappings_.push_back(mapping);
  }
}

// A bare name that fits both parties' inputs is left for the collector to refuse.
std::vector<CsvInputs::Wanted> CsvInputs::WantedFrom(std::optional<Party> giver) {
  std::vector<Wanted> wanted;
  const auto add = [&](const Wanted& each) {
    if (std::ranges::count(wanted, each.name, &Wanted::name) == 0) wanted.push_back(each);
  };
  const Signature& signature = inputs_.signature();
  for (const InputPort& port : signature.declared_inputs()) {
    if (!inputs_.MayGive(port, giver)) continue;
    auto mapping = std::ranges::find(mappings_, signature.NameOf(port), &Mapping::name);
    if (mapping == mappings_.end()) mapping = std::ranges::find(mappings_, port.name, &Mapping::name);
    if (mapping != mappings_.end()) {
      add({mapping->header, mapping->name, &*mapping});
      continue;
    }
    for (const std::string& name : {port.name, signature.NameOf(port)}) add({name, name, nullptr});
  }
  return wanted;
}

void CsvInputs::Read(TextStream& stream, const FileOptions& file, std::optional<Party> giver) {
  const std::vector<Wanted> wanted = WantedFrom(giver);
  std::vector<std::string> names(wanted.size());
  std::ranges::transform(wanted, names.begin(), &Wanted::header);
  const Header header = FindHeader(stream, names, file);
  inputs_.AdviseIfMissing("; if a CSV file has it under another name, add --column NAME=HEADER");

  RowReader rows(stream, header, options_, file, inputs_);
  std::vector<const InputPort*> given;
  for (const auto& [heading, name, mapping] : wanted) {
    const std::optional<std::size_t> column = ColumnCalled(header, heading);
    if (!column) continue;
    rows.Give(*column, name, giver);
    given.push_back(&inputs_.PortOf(name, giver));
    if (mapping != nullptr) mapping->is_used = true;
  }
  for (std::size_t i = 0; i < kept_.size(); ++i) {
    const auto mapping = std::ranges::find(mappings_, options_.kept[i], &Mapping::name);
    std::optional<std::size_t> column = ColumnCalled(header, options_.kept[i]);
    if (!column && mapping != mappings_.end()) column = ColumnCalled(header, mapping->header);
    if (column && !kept_[i]) rows.Keep(*column, kept_[i].emplace(KeptColumn{header.cells[*column], given}).cells);
  }
  rows.Run();
}

// The longest name tells most, so it outranks the others.
CsvInputs::Mapping* CsvInputs::MappingOf(const TablePort& table, const TablePort::Column& column) {
  Mapping* found = nullptr;
  for (Mapping& mapping : mappings_) {
    if (!inputs_.signature().NamesColumn(mapping.name, table, column)) continue;
    mapping.is_used = true;
    if (found == nullptr || mapping.name.size() > found->name.size()) found = &mapping;
  }
  return found;
}

RowLines CsvInputs::ReadTable(TextStream& stream, const FileOptions& file, std::size_t table) {
  const Signature& signature = inputs_.signature();
  const TablePort& port = signature.tables.at(table);
  std::vector<std::string> names;
  for (const TablePort::Column& column : port.columns) {
    const Mapping* mapping = MappingOf(port, column);
    names.push_back(mapping != nullptr ? mapping->header : column.name);
  }
  const Header header = FindHeader(stream, names, file);

  RowReader rows(stream, header, options_, file, inputs_);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const TablePort::Column& declared = port.columns[i];
    if (!declared.input && !declared.is_not_null) continue;
    std::optional<std::size_t> column = ColumnCalled(header, names[i]);
    // Two of a table's columns may have names that differ only in their case or their underscores.
    const auto is_called_so = [&](const std::string& name) { return SameName(name, names[i]) && name != names[i]; };
    if (column && header.cells[*column] != names[i] && std::ranges::any_of(names, is_called_so)) column.reset();
    if (!column && declared.input) {
      throw BadInput(
          "the header on line {} has no column '{}', which the query needs from {}; rename a column, or add --column "
          "{}=HEADER",
          header.line, Printable(names[i]), Printable(signature.NameOf(port), 200),
          Printable(signature.inputs[*declared.input].name, 200));
    }
    if (column && declared.input) rows.Give(*column, signature.NameOf(signature.inputs[*declared.input]), std::nullopt);
    if (column && !declared.input) rows.Require(*column);
  }
  RowLines lines = rows.Run();
  inputs_.CountRows(table, lines.rows());
  return lines;
}

std::vector<KeptColumn> CsvInputs::Finish() && {
  for (const Mapping& mapping : mappings_) {
    if (!mapping.is_used)
      throw BadInput("--column {}: no CSV file for that input has a column '{}'", mapping.name,
                     Printable(mapping.header));
  }
  std::vector<KeptColumn> kept;
  for (std::optional<KeptColumn>& column : kept_) {
    if (!column) throw BadInput("--keep: no CSV file has a column '{}'", Printable(options_.kept[kept.size()]));
    kept.push_back(*std::move(column));
  }
  return kept;
}

}  // namespace duet
