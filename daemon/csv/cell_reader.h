// Reads one column's numbers, dates, timestamps or truth values. A number can have a decimal point or a decimal comma,
// and a date its day or its month first, so the column is read in both ways until a cell rules one out.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "daemon/csv/options.h"
#include "engine/values/column.h"
#include "engine/values/signature.h"

namespace duet {

// "line 7, column 3 (Amount)".
std::string CellName(std::uint64_t line, const std::string& column);

class CellReader {
 public:
  // Point or day first; and comma or month first.
  using Way = std::size_t;

  // `name` is like "column 3 (Amount)".
  CellReader(const InputPort& port, std::string name, const CsvOptions& options);

  // These throw BadInput, which names a cell and never holds its value.
  void Add(std::string_view cell, std::uint64_t line);
  void AddMissing(std::uint64_t line);
  // `otherwise` is the way to take if no cell has settled it. Afterwards, only `way` may be called.
  Column Finish(std::optional<Way> otherwise);

  bool has_dates() const { return format_ == kDate || format_.is_timestamp(); }
  // The one that is left.
  std::optional<Way> way() const;
  // The one that is safe to assume in a file with this delimiter, if either is.
  std::optional<Way> UsualWay(char delimiter) const;

 private:
  struct Attempt {
    std::optional<Column> column;  // Until a cell is not written in this way.
    std::uint64_t ruled_out_at = 0;
    std::string misfit;  // The error of the first value that its type does not hold.
  };

  // Returns false, with nothing changed, unless the cell is plainly written, and so can settle nothing and raise no
  // doubt.
  bool AddPlain(std::string_view cell, std::uint64_t line);
  // `mark` is the decimal mark, if that is settled.
  bool AppendPlain(std::string_view cell, std::optional<char> mark, Column& column) const;
  // The column that takes a row which both ways read alike.
  Column& ColumnForBoth() { return attempts_[attempts_[0].column ? 0 : 1].column.value(); }
  void CatchUp();
  void AddInEachWay(std::string cell, std::uint64_t line);
  std::optional<std::string> Plain(const std::string& cell, Way way, std::uint64_t line) const;
  std::optional<std::string> PlainTime(const std::string& cell, Way way, std::uint64_t line) const;
  std::optional<std::string> PlainDate(std::string_view cell, Way way, std::uint64_t line) const;
  void Append(Attempt& attempt, std::string text, std::uint64_t line) const;
  void CheckSize(const Column& column, std::uint64_t line) const;
  void CheckCurrency(const std::string& currency, std::uint64_t line);
  [[noreturn]] void FailUnreadable(const std::string& cell, std::uint64_t line) const;
  [[noreturn]] void Fail(std::uint64_t line, std::string_view problem) const;

  Type type_;
  Format format_;
  std::optional<ColumnRules> rules_;
  std::string name_;
  std::uint32_t first_year_;
  bool has_year_first_;
  std::array<Attempt, 2> attempts_;
  // The last rows of the first attempt, which the second has not copied yet. Most columns never need it to.
  std::size_t rows_behind_ = 0;
  std::uint64_t first_doubt_ = 0;  // The line of the first cell that the two ways read differently.
  bool doubts_points_ = false;     // Some such cell has a point, or a comma.
  bool doubts_commas_ = false;
  std::optional<std::string> currency_;  // That of the first cell, which may be empty.
};

}  // namespace duet
