// The value that a name has now.
#pragma once

#include <map>
#include <utility>

#include "engine/frontend/duet/value.h"

namespace duet::language {

// An array whose rows are assigned one by one is held as pieces, and is put together only when it is read whole. So a
// loop over its rows takes steps in proportion to their number.
class Variable {
 public:
  Variable() = default;
  explicit Variable(Value value, bool has_fixed_length = false)
      : value_(std::move(value)), has_fixed_length_(has_fixed_length) {}

  // It has the variable's type and length, but lacks the rows that were assigned since the last Read.
  const Value& last_whole() const { return value_; }
  bool has_fixed_length() const { return has_fixed_length_; }
  bool has_newer_rows() const { return has_newer_rows_; }

  const Value& Read(Graph& graph);
  // The piece that starts at that row. The variable must have newer rows.
  ViewPiece PieceAt(std::uint64_t row) { return SplitAt(row)->second; }

  void Assign(NodeId node);
  // `node` is a single value, or an array of the range's length.
  void AssignRows(Graph& graph, RowRange range, NodeId node);

 private:
  using Pieces = std::map<std::uint64_t, ViewPiece>;  // By their first row in the variable.

  // Returns the piece that starts at that row, or the end.
  Pieces::iterator SplitAt(std::uint64_t row);
  void Insert(Graph& graph, RowRange range, NodeId node);

  Value value_;
  bool has_fixed_length_ = false;
  bool has_newer_rows_ = false;
  Pieces pieces_;
};

}  // namespace duet::language
