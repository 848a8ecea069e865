// The value that a name has now.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>

#include "engine/frontend/duet/value.h"

namespace duet::language {

// An array whose rows are assigned one by one is held as pieces, and is put together only when it is read whole. So a
// loop over its rows takes steps in proportion to their number.
class RowPieces {
 public:
  explicit RowPieces(NodeId whole) : whole_(whole) {}

  NodeId Whole(Graph& graph);
  // The piece that starts at that row.
  ViewPiece PieceAt(Graph& graph, std::uint64_t row) { return SplitAt(graph, row)->second; }
  // `node` is a single value, or an array of the range's length, which is not zero.
  void Assign(Graph& graph, RowRange range, NodeId node);

 private:
  using Pieces = std::map<std::uint64_t, ViewPiece>;  // By their first row in the array.

  // Returns the piece that starts at that row, or the end.
  Pieces::iterator SplitAt(Graph& graph, std::uint64_t row);
  void Insert(Graph& graph, RowRange range, NodeId node);

  NodeId whole_;  // It lacks the rows that were assigned since the last call of Whole.
  Pieces pieces_;
};

class Variable {
 public:
  Variable() = default;
  explicit Variable(Value value, bool has_fixed_length = false)
      : value_(std::move(value)), is_set_(true), has_fixed_length_(has_fixed_length) {}

  // It has the variable's type and length, but lacks the rows that were assigned since the last Read.
  const Value& last_whole() const { return value_; }
  // False if the statement that declares it has an error.
  bool is_set() const { return is_set_; }
  bool has_fixed_length() const { return has_fixed_length_; }
  bool has_newer_rows() const { return has_newer_rows_; }

  const Value& Read(Graph& graph);
  // The value with `read(rows)` in place of its node and of each companion. The variable must have newer rows.
  Value Map(const std::function<NodeId(RowPieces& rows)>& read);
  // In these, the value has the variable's type, and a spelling if the variable has. The variable takes its scale.
  void Assign(const Value& value);
  // The value is single, or an array of the range's length. It has a presence if the variable has.
  void AssignRows(Graph& graph, RowRange range, const Value& value);

 private:
  Value value_;
  bool is_set_ = false;
  bool has_fixed_length_ = false;
  bool has_newer_rows_ = false;
  std::optional<RowPieces> rows_;
  std::array<std::optional<RowPieces>, kCompanions.size()> companions_;
};

}  // namespace duet::language
