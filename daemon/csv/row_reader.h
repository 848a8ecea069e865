// Reads the rows below a header, one at a time, and passes each cell to the input that takes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/csv/cell_reader.h"
#include "daemon/csv/data_rows.h"
#include "daemon/csv/header.h"
#include "daemon/csv/row_batches.h"
#include "daemon/csv/row_lines.h"
#include "engine/values/inputs.h"

namespace duet {

class RowReader {
 public:
  RowReader(TextStream& stream, const Header& header, const CsvOptions& options, const FileOptions& file,
            InputCollector& inputs)
      : header_(header), options_(options), inputs_(inputs), data_(stream, header, file, inputs.AllNullWords()) {}

  // A single value is its column's first cell. Those below must be blank or the same.
  void Give(std::size_t column, const std::string& name, std::optional<Party> giver);
  void Keep(std::size_t column, TextRows& cells) { kept_.emplace_back(column, &cells); }
  // For a column that is NOT NULL, and that no input takes.
  void Require(std::size_t column) { required_.push_back(column); }
  RowLines Run();

 private:
  // Texts that wait to be added together, since they are hashed several times faster so.
  struct WaitingTexts {
    SecretArray<char> bytes{4 * kKiB};
    std::size_t size = 0;
    std::vector<std::string_view> texts;
    std::vector<std::uint64_t> lines;
  };

  struct Target {
    std::size_t column;
    std::size_t input;
    bool is_single;
    bool is_optional;
    // Text needs none of these three.
    const InputReader* input_reader = nullptr;
    std::optional<CellReader> reader;
    SecretBytes presence;              // Of an optional input: 1 or 0 for each row.
    std::optional<std::string> first;  // Of a single value.
    std::optional<WaitingTexts> waiting;
  };

  void Add(Target& target);
  void AddText(Target& target, std::string_view cell);
  void AddWaitingTexts(Target& target);
  void AddRow();
  void AddValue(Target& target, std::string_view cell);
  bool IsMissing(const Target& target, std::string_view cell) const;
  // Trimmed.
  std::string_view Cell(std::size_t column) const;
  void Finish(Target& target);
  const RowBatches::Row& row() const { return rows_.value().row(); }
  std::string SkipOption() const { return data_.SkipOption(row().line, row().lines); }
  std::string ColumnName(std::size_t column) const;
  [[noreturn]] void Fail(std::size_t column, std::string_view problem) const;

  const Header& header_;
  const CsvOptions& options_;
  InputCollector& inputs_;
  DataRows data_;
  std::vector<Target> targets_;
  std::vector<std::pair<std::size_t, TextRows*>> kept_;
  std::vector<std::size_t> required_;
  RowLines lines_;                  // Of the rows that have been read.
  std::optional<RowBatches> rows_;  // From the start of Run.
};

}  // namespace duet
