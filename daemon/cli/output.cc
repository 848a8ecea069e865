#include "daemon/cli/output.h"

#include <algorithm>
#include <utility>

#include "daemon/system/files.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {

std::string JsonLine(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

void PrintWarning(std::string_view warning) { fmt::print(stderr, "warning: {}\n", warning); }

void PrintJson(const Json& json) { fmt::print("{}", JsonLine(json)); }

Json ErrorJson(std::string_view code, std::string_view message, bool peer_may_have_output) {
  return {{"code", code}, {"message", message}, {"peer_may_have_output", peer_may_have_output}};
}

std::string FormatTable(const Table& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

void PrintTable(const Table& rows) { fmt::print("{}", FormatTable(rows)); }

std::string CsvText(std::string_view text) {
  std::string cell = text.find_first_of("\t\r") == 0 || Trim(text).find_first_of("=+-@") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

void Listing::Add(Json item, std::vector<std::string> row) {
  items_.push_back(std::move(item));
  table_.push_back(std::move(row));
}

void Listing::Print(bool as_json, bool more) const {
  if (as_json) {
    PrintJson({{noun_, items_}, {"more", more}});
    return;
  }
  PrintTable(table_);
  static_cast<void>(std::fflush(stdout));
  if (more) fmt::print(stderr, "There are older {}; --limit 0 lists them all.\n", noun_);
}

void CheckWritable(const std::string& file, const std::vector<std::string>& inputs) {
  if (file.empty()) return;
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(file, input, absent))
      throw BadInput("--output {} would overwrite the inputs", file);
  }
  const Path folder = std::filesystem::absolute(file).parent_path();
  if (!std::filesystem::is_directory(folder))
    throw BadInput("--output {}: there is no folder {}", file, folder.string());
}

}  // namespace duet
