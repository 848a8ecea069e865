// Finds the rows whose cells may not be under their names: a separator was lost or added, or a quote has joined rows.
#pragma once

#include <bitset>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "daemon/csv/header.h"
#include "daemon/csv/records.h"

namespace duet {

class RowShape {
 public:
  explicit RowShape(const Header& header);

  // Up to the header's last name.
  std::size_t named_columns() const { return named_; }
  // Files that were joined repeat their header.
  bool RepeatsHeader(const Record& row) const;
  // Words that follow the row's name, or nothing.
  std::string_view Doubt(const Record& row);

 private:
  bool HasOnlyNames(const Record& row) const;
  bool HoldsRows(std::string_view cell, std::size_t column) const;

  const Header& header_;
  std::size_t named_;
  std::map<std::size_t, std::set<std::string>> names_;  // In lower case, by their size.
  std::bitset<256> initials_;                           // Their first bytes.
  std::size_t first_width_ = 0;
};

// Whether a line of a file of one column could be several cells. A separator before a space is taken for punctuation.
bool CouldBeSeveralCells(std::string_view line);

}  // namespace duet
