#include "daemon/cli/results.h"

#include <algorithm>

#include "daemon/cli/share_files.h"
#include "daemon/csv/spellings.h"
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

Json OutputsJson(const Outputs& outputs) {
  Json object = Json::object();
  for (const auto* output : outputs) {
    const auto& [name, column] = *output;
    if (column.share()) {
      object[name] = ShareJson(column);
      continue;
    }
    Json rows = Json::array();
    for (std::size_t row = 0; row < column.rows(); ++row) {
      rows.push_back(column.type().is_bool() ? Json(column.Bit(row, 0) == 1) : Json(column.Text(row)));
    }
    object[name] = column.is_array() ? std::move(rows) : std::move(rows.at(0));
  }
  return object;
}

Path SharesApartFrom(const std::string& file) { return Path(file).replace_extension(".shares.json"); }

// A negative number starts as a formula does, and is none.
std::string CsvCell(std::string_view text) {
  const bool is_negative = text.starts_with('-') &&
                           text.find_first_not_of("0123456789.e+-") == std::string_view::npos && PlainNumber(text, '.');
  return is_negative ? std::string(text) : CsvText(text);
}

// A count of days or seconds may be negative too.
std::string CsvCell(const Column& column, std::size_t row) {
  const bool is_time = column.format() == kDate || column.format().is_timestamp();
  return is_time ? column.Text(row) : CsvCell(column.Text(row));
}

// A shorter column ends in blanks.
void WriteCsv(const Outputs& outputs, const std::vector<KeptColumn>& kept, const std::string& file) {
  std::size_t rows = 0;
  std::string text;
  for (const KeptColumn& own : kept) text += CsvText(own.header) + ',';
  for (const auto* output : outputs) {
    text += CsvText(output->first) + ',';
    rows = std::max(rows, output->second.rows());
  }
  StreamFileAtomically(file, kPrivateFile, [&](const TextSink& write) {
    for (std::size_t row = 0; !text.empty(); ++row) {
      text.back() = '\n';
      if (row == rows || text.size() > kMiB) write(std::exchange(text, {}));
      if (row == rows) return;
      const std::size_t start = text.size();
      for (const KeptColumn& own : kept) text += (row < own.cells.size() ? CsvCell(own.cells[row]) : "") + ',';
      for (const auto* output : outputs)
        text += (row < output->second.rows() ? CsvCell(output->second, row) : "") + ',';
      // An empty line would be no row.
      if (text.size() == start + 1) text.insert(start, "\"\"");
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
    WriteFileAtomically(file, JsonLine(OutputsJson(std::exchange(own.empty() ? shares : own, {}))), kPrivateFile);
  }
  const Path apart = SharesApartFrom(file);
  if (shares.empty()) {
    std::filesystem::remove(apart);  // It would be an earlier job's.
    return;
  }
  WriteFileAtomically(apart, JsonLine(OutputsJson(shares)), kPrivateFile);
  fmt::print(stderr, "The shares are in {}, apart from this party's own outputs.\n", apart.string());
}

// A partner may have chosen the characters of a text.
std::string PrintedRow(const Column& column, std::size_t row) {
  std::string text = column.Text(row);
  if (!column.type().is_spelling()) return text;
  return WithControlsEscaped(column.is_array() ? Json(text).dump() : text);
}

void PrintOutput(const std::string& name, const Column& column) {
  if (column.share())
    return fmt::print("{} is a share; save it with --output FILE.json, for `duet combine` or another job\n", name);
  fmt::print("{} = {}", name, column.is_array() ? "[" : "");
  for (std::size_t row = 0; row < column.rows(); ++row)
    fmt::print("{}{}", row > 0 ? ", " : "", PrintedRow(column, row));
  fmt::print("{}\n", column.is_array() ? "]" : "");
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

void DeliverOutputs(const NamedColumns& outputs, const std::string& file, Json* json,
                    const std::vector<KeptColumn>& kept) {
  Outputs rest;
  for (const auto& output : outputs) rest.push_back(&output);
  if (!file.empty()) WriteOutputs(rest, kept, file);
  if (json == nullptr) {
    for (const auto* output : rest) PrintOutput(output->first, output->second);
  } else if (file.empty() || !rest.empty()) {
    (*json)["outputs"] = OutputsJson(rest);
  }
}

}  // namespace duet
