#include "engine/frontend/duet/variable.h"

#include <iterator>
#include <vector>

namespace duet::language {

const Value& Variable::Read(Graph& graph) {
  if (std::exchange(has_newer_rows_, false)) {
    std::vector<ViewPiece> pieces;
    pieces.reserve(pieces_.size());
    for (const auto& [start, piece] : pieces_) pieces.push_back(piece);
    graph.Charge(pieces.size());
    value_.node = graph.Array(graph[value_.node].type, pieces);
  }
  if (value_.exact) graph.Charge(mpz_size(value_.exact->get_mpz_t()) / 16);
  return value_;
}

void Variable::Assign(NodeId node) {
  value_.node = node;
  pieces_.clear();
  has_newer_rows_ = false;
}

void Variable::AssignRows(Graph& graph, RowRange range, NodeId node) {
  if (range.count == 0) return;
  if (pieces_.empty()) Insert(graph, {.first = 0, .count = graph[value_.node].rows}, value_.node);
  const auto begin = SplitAt(range.first);
  pieces_.erase(begin, SplitAt(range.first + range.count));
  Insert(graph, range, node);
  has_newer_rows_ = true;
}

Variable::Pieces::iterator Variable::SplitAt(std::uint64_t row) {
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

void Variable::Insert(Graph& graph, RowRange range, NodeId node) {
  for (std::uint64_t start = range.first; const ViewPiece& piece : graph.Pieces(node, 0, range.count))
    pieces_.emplace(std::exchange(start, start + piece.count), piece);
}

}  // namespace duet::language
