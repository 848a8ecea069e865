// A table in a graph: arrays of one length, each under a name.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/errors.h"
#include "engine/ir/attributes.h"

namespace duet {

class ColumnTable {
 public:
  ColumnTable() = default;
  ColumnTable(std::string name, NodeId column) { Add(std::move(name), column); }

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<NodeId>& columns() const { return columns_; }
  std::size_t size() const { return columns_.size(); }

  NodeId operator[](std::string_view name) const {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) throw InternalError("a table has no column '{}'", name);
    return columns_[found - names_.begin()];
  }

  // These put columns last.
  ColumnTable& Add(std::string name, NodeId column) {
    names_.push_back(std::move(name));
    columns_.push_back(column);
    return *this;
  }
  ColumnTable& Add(const ColumnTable& more) {
    for (std::size_t i = 0; i < more.size(); ++i) Add(more.names_[i], more.columns_[i]);
    return *this;
  }

  // The columns that have the other table's names, in its order.
  ColumnTable Like(const ColumnTable& other) const {
    ColumnTable chosen;
    for (const std::string& name : other.names_) chosen.Add(name, (*this)[name]);
    return chosen;
  }

  // With `change(column)` in place of each column, from the first.
  ColumnTable Map(const auto& change) const {
    ColumnTable changed = *this;
    for (NodeId& column : changed.columns_) column = change(column);
    return changed;
  }

  // With the first of these in place of the columns.
  ColumnTable With(const std::vector<NodeId>& columns) const {
    ColumnTable changed = *this;
    std::copy_n(columns.begin(), size(), changed.columns_.begin());
    return changed;
  }

 private:
  std::vector<std::string> names_;
  std::vector<NodeId> columns_;
};

}  // namespace duet
