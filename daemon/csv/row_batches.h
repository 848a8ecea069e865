// Some columns of a file's data rows. A second thread cuts and checks the next batch of rows while these are read,
// which halves the time of a large file.
#pragma once

#include <cstdint>
#include <exception>
#include <future>
#include <string_view>
#include <vector>

#include "daemon/csv/data_rows.h"
#include "engine/base/secret.h"

namespace duet {

class RowBatches {
 public:
  struct Row {
    std::uint64_t line;
    std::uint64_t lines;
    std::size_t width;  // Its number of cells.
  };

  // Nothing else may move `rows` on while this lives.
  RowBatches(DataRows& rows, std::vector<std::size_t> columns);
  RowBatches(const RowBatches&) = delete;
  RowBatches& operator=(const RowBatches&) = delete;
  ~RowBatches() = default;

  // As DataRows::Next, whose error comes after the rows above it.
  bool Next();
  const Row& row() const { return batch_.rows[next_row_ - 1]; }
  // Of one of the columns. It is empty if the row ends before it.
  std::string_view Cell(std::size_t column) const {
    const std::uint32_t* const start = &batch_.starts[(next_row_ - 1) * columns_.size() + places_[column]];
    return {batch_.bytes.data() + start[0], start[1] - start[0]};
  }
  // Once Next has returned false: whether a cell of any column is a number only if its comma is a decimal one.
  bool has_decimal_comma() const { return has_decimal_comma_; }

 private:
  struct Batch {
    std::vector<Row> rows;
    SecretVector<char> bytes;
    std::vector<std::uint32_t> starts;  // Of each cell, and then the end.
    std::exception_ptr error;
    bool is_last = false;
  };

  // It reuses the memory of an earlier batch.
  Batch Refilled(Batch batch);
  void AddRow(Batch& batch);

  DataRows& rows_;
  std::vector<std::size_t> columns_;
  std::vector<std::size_t> places_;  // By column: its place among those.
  bool has_decimal_comma_ = false;
  Batch batch_;
  std::size_t next_row_ = 0;
  std::future<Batch> next_batch_;  // It is last, so that it waits for its thread before the others end.
};

}  // namespace duet
