// What `duet` prints: JSON, tables and CSV cells.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/text.h"

namespace duet {

using Json = nlohmann::ordered_json;

using Table = std::vector<std::vector<std::string>>;

// On one line, with the escapes of WithControlsEscaped. The second ends the line.
std::string JsonText(const Json& json);
std::string JsonLine(const Json& json);
// UTF-8 with an escape like \u001b for each character that would steer a terminal, or change the order of what follows.
std::string WithControlsEscaped(std::string_view text);
// With those escapes, but for the line ends. A name in a query may have come from the partner.
void PrintLines(std::string_view text);
void PrintJson(const Json& json);
Json ErrorJson(std::string_view code, std::string_view message, bool peer_may_have_output);
// With aligned columns.
std::string FormatTable(const Table& rows);
void PrintTable(const Table& rows);
// A cell that a spreadsheet shows as this text, and never takes for a formula.
std::string CsvText(std::string_view text);
void AppendCsvText(std::string_view text, std::string& line);

// The newest of something, up to a limit, as a table or as JSON.
class Listing {
 public:
  // A limit of 0 is none.
  Listing(std::string noun, std::vector<std::string> heading, std::size_t limit)
      : noun_(std::move(noun)), table_({std::move(heading)}), limit_(limit) {}

  // How many more it takes, up to `most`.
  int Room(std::size_t most) const {
    return static_cast<int>(limit_ == 0 ? most : std::min(most, limit_ - items_.size()));
  }
  void Add(Json item, std::vector<std::string> row);
  void Print(bool as_json, bool more) const;

 private:
  std::string noun_;
  Json items_ = Json::array();
  Table table_;
  std::size_t limit_;
};

// Refuses, before any work is done, a file in no folder or among `inputs`. An empty name passes.
void CheckWritable(const std::string& file, const std::vector<std::string>& inputs);

}  // namespace duet
