// A program's inputs from CSV files, as people save them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/csv/options.h"
#include "daemon/csv/row_lines.h"
#include "daemon/csv/text_stream.h"
#include "engine/values/inputs.h"

namespace duet {

// One of a file's own columns, to be shown beside the results.
struct KeptColumn {
  std::string header;
  std::vector<const InputPort*> inputs;  // The inputs that its file gives.
  TextRows cells;
};

class CsvInputs {
 public:
  // Throws BadInput if an option names no input.
  CsvInputs(const CsvOptions& options, InputCollector& inputs);

  // Gives each input that has a column in the file. Throws BadInput, which names the line and the column, and never
  // holds a value.
  void Read(TextStream& stream, const FileOptions& file, std::optional<Party> giver);
  // Gives one of a query's tables. The file must have each column that has an input.
  RowLines ReadTable(TextStream& stream, const FileOptions& file, std::size_t table);
  // In the order of the options. Throws BadInput if one of those names a column that no file had.
  std::vector<KeptColumn> Finish() &&;

 private:
  struct Mapping {
    std::string name;
    std::string header;
    bool is_used = false;
  };
  // A name under which a file may have an input.
  struct Wanted {
    std::string header;
    std::string name;
    Mapping* mapping;
  };

  std::vector<Wanted> WantedFrom(std::optional<Party> giver);
  // Null if no option gives that column another header.
  Mapping* MappingOf(const TablePort& table, const TablePort::Column& column);

  const CsvOptions& options_;
  InputCollector& inputs_;
  std::vector<Mapping> mappings_;
  std::vector<std::optional<KeptColumn>> kept_;
};

}  // namespace duet
