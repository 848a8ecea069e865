#include "daemon/cli/results.h"

#include <algorithm>

#include "daemon/cli/piece_writer.h"
#include "daemon/cli/share_files.h"
#include "daemon/system/files.h"
#include "engine/base/text.h"

namespace duet {
namespace {

using Outputs = std::vector<const NamedColumns::value_type*>;

bool IsCsv(const std::string& file) { return Lowercase(file).ends_with(".csv"); }

// Takes them out of `outputs`.
Outputs Extract(Outputs& outputs, const auto& test) {
  const auto rest = std::ranges::stable_partition(outputs, [&](const auto* output) { return !test(output->second); });
  Outputs taken(rest.begin(), rest.end());
  outputs.erase(rest.begin(), rest.end());
  return taken;
}

void WriteEachRow(const Column& column, std::string_view separator, const auto& append_row, PieceWriter& out) {
  if (column.is_array()) out.text() += '[';
  for (std::size_t row = 0, rows = column.rows(); row < rows; ++row) {
    if (row > 0) out.text() += separator;
    append_row(column, row, out.text());
    out.FlushIfFull();
  }
  if (column.is_array()) out.text() += ']';
}

void AppendJsonRow(const Column& column, std::size_t row, std::string& json) {
  if (column.type().is_bool()) {
    json += column.Text(row);
  } else {
    AppendJsonString(column.Text(row), json);
  }
}

void WriteJson(const Outputs& outputs, PieceWriter& out) {
  out.text() += '{';
  for (const auto* output : outputs) {
    const auto& [name, column] = *output;
    out.text() += fmt::format("{}{}:", output == outputs.front() ? "" : ",", JsonText(name));
    if (column.share()) {
      out.text() += JsonText(ShareJson(column));
    } else {
      WriteEachRow(column, ",", AppendJsonRow, out);
    }
  }
  out.text() += '}';
}

void WriteJsonFile(const Outputs& outputs, const Path& file) {
  WritePrivateFile(file, [&](PieceWriter& out) {
    WriteJson(outputs, out);
    out.text() += '\n';
  });
}

Path SharesApartFrom(const std::string& file) { return Path(file).replace_extension(".shares.json"); }

// An integer, a decimal or a count of days or seconds is never a formula, even if it is negative.
void AppendCsvRow(const Column& column, std::size_t row, std::string& line) {
  if (column.type().is_bool() || (column.type().is_integer() && column.format() != kHex)) {
    line += column.Text(row);
  } else {
    AppendCsvCell(column.Text(row), line);
  }
}

// A shorter column ends in blanks.
void WriteCsv(const Outputs& outputs, const std::vector<KeptColumn>& kept, const std::string& file) {
  WritePrivateFile(file, [&](PieceWriter& out) {
    std::size_t rows = 0;
    std::string& text = out.text();
    for (const KeptColumn& own : kept) text += CsvText(own.header) + ',';
    for (const auto* output : outputs) {
      text += CsvText(output->first) + ',';
      rows = std::max(rows, output->second.rows());
    }
    if (text.empty()) return;
    text.back() = '\n';
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t start = text.size();
      for (const KeptColumn& own : kept) {
        if (row < own.cells.size()) AppendCsvCell(own.cells[row], text);
        text += ',';
      }
      for (const auto* output : outputs) {
        if (row < output->second.rows()) AppendCsvRow(output->second, row, text);
        text += ',';
      }
      // An empty line would be no row.
      if (text.size() == start + 1) text.insert(start, "\"\"");
      text.back() = '\n';
      out.FlushIfFull();
    }
  });
}

// Shares are handed to outsiders, who must not get this party's own outputs with them. Leaves what it does not write.
void WriteOutputs(Outputs& own, const std::vector<KeptColumn>& kept, const std::string& file) {
  Outputs shares = Extract(own, [](const Column& column) { return column.share().has_value(); });
  if (IsCsv(file)) {
    const Outputs arrays = Extract(own, [](const Column& column) { return column.is_array(); });
    WriteCsv(arrays.empty() ? std::exchange(own, {}) : arrays, kept, file);
  } else {
    WriteJsonFile(std::exchange(own.empty() ? shares : own, {}), file);
  }
  const Path apart = SharesApartFrom(file);
  if (shares.empty()) {
    std::filesystem::remove(apart);  // It would be an earlier job's.
    return;
  }
  WriteJsonFile(shares, apart);
  fmt::print(stderr, "The shares are in {}, apart from this party's own outputs.\n", apart.string());
}

// A partner may have chosen the characters of a text.
void AppendPrintedRow(const Column& column, std::size_t row, std::string& line) {
  if (!column.type().is_spelling()) {
    line += column.Text(row);
  } else if (column.is_array()) {
    AppendJsonRow(column, row, line);
  } else {
    line += WithControlsEscaped(column.Text(row));
  }
}

void PrintOutput(const std::string& name, const Column& column) {
  if (column.share())
    return fmt::print("{} is a share; save it with --output FILE.json, for `duet combine` or another job\n", name);
  PieceWriter out(WriteToStandardOutput);
  out.text() = name + " = ";
  WriteEachRow(column, ", ", AppendPrintedRow, out);
  out.text() += '\n';
  out.Flush();
}

}  // namespace

void CheckOutputFile(const std::string& file, const std::vector<std::string>& inputs) {
  if (file.empty()) return;
  CheckWritable(file, inputs);
  if (!Lowercase(file).ends_with(".json") && !IsCsv(file))
    throw BadInput("--output {}: the name must end in .json or .csv", file);
  CheckWritable(SharesApartFrom(file), inputs);
}

void CheckKeep(const CsvOptions& options, const std::string& file) {
  if (!options.kept.empty() && !IsCsv(file))
    throw BadInput("--keep copies a column into the results; add --output FILE.csv");
}

void DeliverOutputs(const NamedColumns& outputs, const std::string& file, const Json* json,
                    const std::vector<KeptColumn>& kept) {
  Outputs rest;
  for (const auto& output : outputs) rest.push_back(&output);
  if (!file.empty()) WriteOutputs(rest, kept, file);
  if (json == nullptr) {
    for (const auto* output : rest) PrintOutput(output->first, output->second);
  } else if (file.empty() || !rest.empty()) {
    PrintJsonWithOutputs(*json, [&](PieceWriter& out) { WriteJson(rest, out); });
  } else {
    PrintJson(*json);
  }
}

}  // namespace duet
