#include "daemon/cli/output.h"

#include <algorithm>
#include <utility>

#include "daemon/system/files.h"
#include "engine/base/ascii.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/text_hash.h"

namespace duet {

std::string WithControlsEscaped(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    const std::string_view plain(text.begin(), std::ranges::find_if(text, [](char c) { return c < ' ' || c > '~'; }));
    safe += plain;
    text.remove_prefix(plain.size());
    const std::string_view before = text;
    const std::int32_t point = TakeCharacter(text);
    if (point < 0) break;
    // The line and paragraph separators, and then the embeddings, overrides and isolates of direction.
    const bool is_control =
        point < 0xa0 || (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    safe += is_control ? fmt::format("\\u{:04x}", point) : before.substr(0, before.size() - text.size());
  }
  return safe;
}

void PrintLines(std::string_view text) {
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find('\n'), text.size());
    fmt::print("{}\n", WithControlsEscaped(text.substr(0, end)));
  }
}

// Such characters can only be within its strings, where the escapes are JSON's own.
std::string JsonText(const Json& json) {
  return WithControlsEscaped(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string JsonLine(const Json& json) { return JsonText(json) + "\n"; }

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

void AppendCsvText(std::string_view text, std::string& line) {
  const bool is_quoted = ascii::HasAny(text, ',', ';', '"', '\t', '\r', '\n');
  if (is_quoted) line += '"';
  if (text.starts_with('\t') || text.starts_with('\r') || ascii::HasAny(Trim(text).substr(0, 1), '=', '+', '-', '@'))
    line += '\'';
  if (!is_quoted) {
    line += text;
    return;
  }
  for (const char c : text) line.append(c == '"' ? 2 : 1, c);
  line += '"';
}

std::string CsvText(std::string_view text) {
  std::string cell;
  AppendCsvText(text, cell);
  return cell;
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
