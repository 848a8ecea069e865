#include "engine/frontend/duet/variable.h"

#include <iterator>
#include <utility>
#include <vector>

namespace duet::language {

NodeId RowPieces::Whole(Graph& graph) {
  if (pieces_.empty()) return whole_;
  std::vector<ViewPiece> pieces;
  pieces.reserve(pieces_.size());
  for (const auto& [start, piece] : pieces_) pieces.push_back(piece);
  graph.Charge(pieces.size());
  return whole_ = graph.Array(graph[whole_].type, pieces);
}

void RowPieces::Assign(Graph& graph, RowRange range, NodeId node) {
  const auto begin = SplitAt(graph, range.first);
  pieces_.erase(begin, SplitAt(graph, range.first + range.count));
  Insert(graph, range, node);
}

RowPieces::Pieces::iterator RowPieces::SplitAt(Graph& graph, std::uint64_t row) {
  if (pieces_.empty()) Insert(graph, {.first = 0, .count = graph[whole_].rows}, whole_);
  const auto after = pieces_.upper_bound(row);
  auto& [start, piece] = *std::prev(after);
  const std::uint64_t kept = row - start;
  if (kept == 0) return std::prev(after);
  if (kept == piece.count) return after;
  const ViewPiece rest{
      .node = piece.node, .first = piece.first + piece.step * kept, .count = piece.count - kept, .step = piece.step};
  piece.count = kept;
  return pieces_.emplace_hint(after, row, rest);
}

void RowPieces::Insert(Graph& graph, RowRange range, NodeId node) {
  for (std::uint64_t start = range.first; const ViewPiece& piece : graph.Pieces(node, 0, range.count))
    pieces_.emplace(std::exchange(start, start + piece.count), piece);
}

const Value& Variable::Read(Graph& graph) {
  if (std::exchange(has_newer_rows_, false)) value_ = Map([&](RowPieces& rows) { return rows.Whole(graph); });
  if (value_.exact) graph.Charge(mpz_size(value_.exact->get_mpz_t()) / 16);
  return value_;
}

Value Variable::Map(const std::function<NodeId(RowPieces&)>& read) {
  Value value = value_;
  value.node = read(rows_.value());
  for (std::size_t i = 0; i < kCompanions.size(); ++i) {
    if (std::optional<RowPieces>& rows = companions_.at(i)) value.*kCompanions.at(i) = read(*rows);
  }
  return value;
}

void Variable::Assign(const Value& value) {
  value_.node = value.node;
  value_.scale = value.scale;
  for (const auto companion : kCompanions) value_.*companion = value.*companion;
  has_newer_rows_ = false;
  rows_.reset();
  companions_ = {};
}

void Variable::AssignRows(Graph& graph, RowRange range, const Value& value) {
  value_.scale = value.scale;
  if (range.count == 0) return;
  if (value.present && !value_.present) value_.present = graph.Fill(graph[value_.node].rows, graph.Constant(kBool, 1));
  const auto assign = [&](std::optional<RowPieces>& rows, std::optional<NodeId> before, std::optional<NodeId> node) {
    if (before) (rows ? *rows : rows.emplace(*before)).Assign(graph, range, node.value());
  };
  assign(rows_, value_.node, value.node);
  for (std::size_t i = 0; i < kCompanions.size(); ++i)
    assign(companions_.at(i), value_.*kCompanions.at(i), value.*kCompanions.at(i));
  has_newer_rows_ = true;
}

}  // namespace duet::language
