// The checks that SQL's types make of a table's values as they enter. They throw BadInput, with words that follow the
// value's name and never hold the value.
#pragma once

#include <optional>
#include <string_view>

#include "engine/values/column.h"
#include "engine/values/signature.h"

namespace duet {

// Of the rows from `first` on: a numeric has no more digits than its precision, and a date or a timestamp is in the
// years 1 to 9999.
void CheckRowsFit(const ColumnRules& rules, const Column& column, std::size_t first);
[[noreturn]] void FailToFit(const ColumnRules& rules, const Column& column, std::size_t row);

// Runs `append`, and checks the rows that it adds to the column, if that has rules.
void AppendByRules(const std::optional<ColumnRules>& rules, const Column& column, const auto& append) {
  if (!rules) return append();
  const std::size_t first = column.rows();
  try {
    append();
  } catch (const OutOfRange&) {
    FailToFit(*rules, column, column.rows());
  }
  CheckRowsFit(*rules, column, first);
}

// The text is in its normal form.
void CheckTextFits(const ColumnRules& rules, std::string_view text);

// "1" or "0" for one of PostgreSQL's spellings of a boolean, such as t, yes or off.
std::optional<std::string_view> SqlTruth(std::string_view text);
// The text as the column reads it.
std::string_view SqlSpelling(std::string_view text, const Column& column);

}  // namespace duet
