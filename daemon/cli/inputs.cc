#include "daemon/cli/inputs.h"

#include <algorithm>
#include <filesystem>

#include "daemon/cli/json_inputs.h"
#include "engine/base/text.h"

namespace duet {
namespace {

std::string_view Unquoted(std::string_view text) {
  return text.size() >= 2 && text.starts_with('"') && text.ends_with('"') ? text.substr(1, text.size() - 2) : text;
}

// At the commas outside quotes.
std::vector<std::string_view> ItemsOf(std::string_view list) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    is_quoted = is_quoted != list.substr(at).starts_with('"');
    if (at == list.size() || (list[at] == ',' && !is_quoted)) {
      items.push_back(Trim(list.substr(start, at - start)));
      start = at + 1;
    }
  }
  return items;
}

void AddArgument(std::string_view argument, InputCollector& inputs) {
  const std::size_t equals = argument.find('=');
  if (equals == std::string_view::npos)
    throw BadInput("--input takes NAME=VALUE, like amount=42; for a file use --inputs");
  const std::string_view value = Trim(argument.substr(equals + 1));
  const bool is_array = value.starts_with('[');
  if (is_array && !value.ends_with(']'))
    throw BadInput("--input {}: the array has no closing ]", Printable(argument.substr(0, equals)));
  const std::size_t index = inputs.Open(Trim(argument.substr(0, equals)), is_array);
  if (!is_array) {
    inputs.AddText(index, Unquoted(value));
  } else if (const std::string_view items = Trim(value.substr(1, value.size() - 2)); !items.empty()) {
    for (const std::string_view item : ItemsOf(items)) inputs.AddText(index, Unquoted(item));
  }
}

// "[PARTY=]FILE". A file that exists is that file, whatever its name.
InputFile ParseInputFile(const std::string& argument) {
  std::error_code absent;
  const std::size_t equals = std::filesystem::exists(argument, absent) ? std::string::npos : argument.find('=');
  if (equals == std::string::npos) return {"", argument};
  return {argument.substr(0, equals), argument.substr(equals + 1)};
}

std::string PathOf(const InputFile& file) { return file.name == "-" ? "/dev/stdin" : file.name; }

bool IsJson(const std::string& file, std::string_view start) {
  const std::string ending = Lowercase(std::filesystem::path(file).extension().string());
  if (ending == ".csv" || ending == ".tsv") return false;
  return ending == ".json" || Trim(start).find_first_of("{[/") == 0;
}

std::string_view AllOf(TextStream& stream) {
  while (stream.ReadMore()) {
    if (stream.text().size() > kMaxInputFileBytes)
      throw BadInput("it is larger than the limit of {}", FormatSize(kMaxInputFileBytes));
  }
  return stream.text();
}

void AddFile(const InputFile& file, const FileOptions& options, CsvInputs& csv, InputCollector& inputs) {
  std::optional<Party> giver;
  if (!file.party.empty()) {
    const auto& parties = inputs.signature().parties;
    if (std::ranges::count(parties, file.party) == 0) {
      throw BadInput("--inputs takes FILE, {}=FILE or {}=FILE, and this is none of them; for NAME=VALUE use --input",
                     parties[0], parties[1]);
    }
    giver = inputs.signature().ParseParty(file.party);
  }
  const std::string path = PathOf(file);
  Reading(path, [&] {
    TextStream stream(path, options);
    if (IsJson(path, stream.text())) return ReadJsonInputs(AllOf(stream), giver, inputs);
    csv.Read(stream, options, giver);
  });
}

// "NAME=FILE", where the name may have an equals sign in its quotes.
InputFile ParseTableFile(const std::string& argument) {
  bool is_quoted = false;
  const auto equals = std::ranges::find_if(argument, [&](char c) {
    is_quoted = is_quoted != (c == '"');
    return c == '=' && !is_quoted;
  });
  if (equals == argument.begin() || argument.end() - equals < 2)
    throw BadInput("--table takes NAME=FILE, like orders=orders.csv");
  return {{argument.begin(), equals}, {equals + 1, argument.end()}};
}

TableFiles AddTables(const ProgramOptions& options, CsvInputs& csv, InputCollector& inputs) {
  const Signature& signature = inputs.signature();
  std::vector<InputFile> files;
  std::vector<std::size_t> tables;
  for (const std::string& argument : options.tables) {
    const InputFile& file = files.emplace_back(ParseTableFile(argument));
    const std::size_t table = Reading("--table", [&] { return signature.FindTable(file.party, inputs.party()); });
    if (std::ranges::count(tables, table) > 0)
      throw BadInput("--table gives {} twice", Printable(signature.NameOf(signature.tables[table]), 200));
    tables.push_back(table);
  }
  inputs.AdviseIfMissing("; give it as --table NAME=FILE");
  const std::vector<FileOptions> of_files = OptionsOfFiles(options.csv, files);
  TableFiles read;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string path = PathOf(files[i]);
    Reading(path, [&] {
      TextStream stream(path, of_files[i]);
      if (Lowercase(path).ends_with(".json")) throw BadInput("a table is read from CSV, and this is JSON");
      read[tables[i]] = {path, csv.ReadTable(stream, of_files[i], tables[i])};
    });
  }
  return read;
}

void CheckOptionsSuit(const ProgramOptions& options, const Signature& signature) {
  if (!signature.is_query()) {
    if (!options.tables.empty()) throw BadInput("--table is for a .sql query; give this program's files with --inputs");
    return;
  }
  if (!options.inputs.empty() || !options.input_files.empty()) {
    throw BadInput("{} is for a .duet program or a circuit; give each of a query's tables as --table NAME=FILE",
                   options.inputs.empty() ? "--inputs" : "--input");
  }
  if (!options.csv.kept.empty())
    throw BadInput("--keep is for a .duet program, since a view does not follow a file's rows; SELECT the column");
}

}  // namespace

std::vector<std::string> InputFiles(const ProgramOptions& options) {
  std::vector<std::string> files(options.input_files.size());
  std::ranges::transform(options.input_files, files.begin(),
                         [](const auto& each) { return PathOf(ParseInputFile(each)); });
  for (const std::string& table : options.tables) files.push_back(PathOf(ParseTableFile(table)));
  return files;
}

ReadFiles CollectInputs(const ProgramOptions& options, InputCollector& inputs) {
  CheckOptionsSuit(options, inputs.signature());
  CsvInputs csv(options.csv, inputs);
  for (const std::string& name : options.as_written) Reading("--as-written", [&] { inputs.TakeAsWritten(name); });
  Reading("--null", [&] { inputs.SetNulls(options.nulls); });
  if (inputs.signature().is_query()) {
    TableFiles tables = AddTables(options, csv, inputs);
    return {std::move(csv).Finish(), std::move(tables)};
  }
  for (const std::string& argument : options.inputs) AddArgument(argument, inputs);
  std::vector<InputFile> files(options.input_files.size());
  std::ranges::transform(options.input_files, files.begin(), ParseInputFile);
  const std::vector<FileOptions> of_files = OptionsOfFiles(options.csv, files);
  for (std::size_t i = 0; i < files.size(); ++i) AddFile(files[i], of_files[i], csv, inputs);
  return {.kept = std::move(csv).Finish()};
}

}  // namespace duet
