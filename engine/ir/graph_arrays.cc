// A graph's rearrangements and reductions.
#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "engine/base/errors.h"
#include "engine/ir/graph.h"

namespace duet {
namespace {

bool Continues(const ViewPiece& before, const ViewPiece& next) {
  return before.node == next.node && before.step == next.step &&
         before.first + before.step * before.count == next.first;
}

const GraphNode& Shown(const Graph& graph, const ViewPiece& piece) {
  const GraphNode& node = graph[piece.node];
  if (node.op == Op::kView) throw InternalError("a view shows another");
  return node;
}

}  // namespace

NodeId Showable(Graph& graph, NodeId value) {
  return graph[value].op == Op::kView ? graph.Copy(value, graph[value].owner) : value;
}

std::vector<ViewPiece> Graph::Pieces(NodeId value, std::uint64_t first, std::uint64_t count) {
  const GraphNode& node = nodes_[value];
  if (count == 0) return {};
  if (!node.is_array && node.op == Op::kView) return {{node.pieces()[0].node, node.pieces()[0].first, count, 0}};
  if (!node.is_array) return {{value, 0, count, 0}};
  if (node.op != Op::kView) return {{value, first, count, 1}};
  std::vector<ViewPiece> pieces;
  for (auto piece = std::ranges::upper_bound(node.pieces(), first, {}, &ViewPiece::start) - 1; count > 0; ++piece) {
    const std::uint64_t skipped = first - piece->start;
    const std::uint64_t taken = std::min(count, piece->count - skipped);
    pieces.push_back({piece->node, piece->first + piece->step * skipped, taken, piece->step});
    first += taken;
    count -= taken;
  }
  Charge(pieces.size());
  return pieces;
}

NodeId Graph::Array(Type type, const std::vector<ViewPiece>& pieces) {
  GraphNode view{.op = Op::kView, .type = type, .is_array = true, .rows = 0};
  std::vector<ViewPiece>& joined = view.attribute.emplace<ViewAttribute>().pieces;
  for (const ViewPiece& piece : pieces) {
    const GraphNode& from = Shown(*this, piece);
    if (!joined.empty() && Continues(joined.back(), piece)) {
      joined.back().count += piece.count;
    } else {
      joined.emplace_back(piece).start = view.rows;
    }
    view.rows += piece.count;
    view.bits = std::max(view.bits, from.bits);
    view.owner = view.owner | from.owner;
  }
  if (joined.size() == 1 && joined[0].step == 1 && view.rows == nodes_[joined[0].node].rows) return joined[0].node;
  return Add(std::move(view));
}

NodeId Graph::Element(const ViewPiece& piece) {
  const GraphNode& from = Shown(*this, piece);
  if (!from.is_array) return piece.node;
  if (from.op == Op::kIota) return Constant(from.type, piece.first);
  return Add({.op = Op::kView,
              .type = from.type,
              .bits = from.bits,
              .owner = from.owner,
              .attribute = ViewAttribute{{{piece.node, piece.first, 1, 0}}}});
}

NodeId Graph::Concat(NodeId first, NodeId second) {
  std::vector<ViewPiece> pieces = Pieces(first, 0, nodes_[first].rows);
  std::ranges::copy(Pieces(second, 0, nodes_[second].rows), std::back_inserter(pieces));
  return Array(nodes_[first].type, pieces);
}

NodeId Graph::Reverse(NodeId array) {
  std::vector<ViewPiece> pieces = Pieces(array, 0, nodes_[array].rows);
  std::ranges::reverse(pieces);
  for (ViewPiece& piece : pieces)
    piece = {piece.node, piece.first + piece.step * (piece.count - 1), piece.count, -piece.step};
  return Array(nodes_[array].type, pieces);
}

NodeId Graph::HeldBy(NodeId value, Party party) {
  const GraphNode& from = nodes_[value];
  GraphNode view{.op = Op::kView,
                 .type = from.type,
                 .bits = from.bits,
                 .owner = OwnerOf(party),
                 .is_array = from.is_array,
                 .rows = from.rows};
  std::vector<ViewPiece> pieces = Pieces(value, 0, from.rows);
  for (std::uint64_t start = 0; ViewPiece & piece : pieces) piece.start = std::exchange(start, start + piece.count);
  view.attribute = ViewAttribute{.pieces = std::move(pieces), .is_held = true};
  return Add(std::move(view));
}

NodeId Graph::Pick(NodeId array, NodeId index) {
  // Wide enough for both, with a negative index far above every row.
  const Type common = Unsigned(std::max(nodes_[index].type.width, 32U));
  const NodeId rows = Cast(Iota(nodes_[array].rows), common);
  const NodeId here = Apply(Op::kEqual, {rows, Cast(index, common)});
  const Type type = nodes_[array].type;
  const NodeId picked = Apply(Op::kSelect, {here, array, Constant(type, 0)});
  if (type.is_integral()) return Reduce(Op::kXorAll, picked);
  return Field(Reduce(Op::kXorAll, Pack({picked})), 0, type);
}

NodeId Graph::Reduce(Op op, NodeId array, std::uint32_t line) {
  const std::uint64_t rows = nodes_[array].rows;
  const bool gives_index = op == Op::kArgMin || op == Op::kArgMax;
  const Type type = gives_index ? Unsigned(32) : nodes_[array].type;
  if (nodes_[array].type.is_field() && op != Op::kSum) throw TypeError("{} has no order", nodes_[array].type.name());
  line = CheckedLine(line, type);
  if (rows == 0 || (rows == 1 && gives_index)) return Constant(type, op == Op::kAll ? 1 : 0);
  if (rows == 1) return Row(array, 0);
  const auto levels = static_cast<std::uint32_t>(std::bit_width(rows - 1));
  if (op == Op::kSum && nodes_[array].op == Op::kCast) {
    const NodeId narrow = nodes_[array].operands[0];
    const Type from = nodes_[narrow].type;
    if (from.is_signed() && type.is_signed() && nodes_[narrow].bits == from.width && from.width + levels < type.width) {
      // Raised until none is negative, the rows have no copies of their signs to add up.
      const mpz_class half = mpz_class(1) << (from.width - 1);
      const Type roomy = Signed(from.width + 1);
      const WrappingScope as_the_cast(*this, nodes_[array].wraps);
      const NodeId widened = Cast(narrow, roomy);
      const NodeId raised = Cast(Apply(Op::kAdd, {widened, Constant(roomy, half)}), Unsigned(from.width));
      const NodeId total = Reduce(op, Cast(raised, type));
      return Apply(Op::kSubtract, {total, Constant(type, half * rows)});
    }
  }
  if (!type.is_integral()) return Add({.op = op, .type = type, .bits = type.width, .operands = {array}});
  const std::uint32_t bits =
      gives_index ? levels : std::min(nodes_[array].bits + (op == Op::kSum ? levels : 0), type.width);
  return Add({.op = op, .type = type, .bits = bits, .operands = {array}, .line = line});
}

std::vector<NodeId> Graph::First(const std::vector<NodeId>& columns) {
  std::vector<NodeId> row;
  GraphNode node{.op = Op::kFirst, .operands = columns};
  for (const NodeId column : columns) {
    if (nodes_[column].rows == 1) row.push_back(Row(column, 0));
    node.results.push_back({nodes_[column].type, nodes_[column].bits, 1});
  }
  return row.empty() ? AppendWithResults(std::move(node)) : row;
}

NodeId Graph::Scan(Op op, NodeId array, std::uint32_t line) {
  const std::uint64_t rows = nodes_[array].rows;
  const Type type = nodes_[array].type;
  line = CheckedLine(line, type);
  if (rows < 2) return array;
  return Add({.op = op,
              .type = type,
              .bits = type.width,
              .is_array = true,
              .rows = rows,
              .operands = {Copy(array, nodes_[array].owner)},
              .attribute = NetworkAttribute{.network = {RowNetwork::Kind::kScanner, rows}, .columns = {"value"}},
              .line = line});
}

// Neighbouring cells of the table differ by -1, 0 or 1, so a cell needs only the two differences that reach it (Myers
// 1999), whatever the lengths. A difference is two bits: 1 for +1, and 2 for -1. `b` is reversed so that an
// anti-diagonal is a run of rows of every operand.
NodeId Graph::EditDistance(NodeId a, NodeId b) {
  const std::uint64_t n = nodes_[a].rows;
  const std::uint64_t m = nodes_[b].rows;
  const Type result = Unsigned(32);
  if (n == 0 || m == 0) return Constant(result, n + m);
  if (n + m > kMaxEditRows)
    throw TooLarge("edit_distance has {} rows in all, more than the limit of {}", n + m, kMaxEditRows);
  Charge((n + m) / 32);  // Pricing visits each diagonal.
  const Owner owner = nodes_[a].owner | nodes_[b].owner;
  const NodeId plus_one = Constant(Unsigned(2), 1);
  std::vector operands = {a, Reverse(b), Fill(n, plus_one), Fill(m, plus_one)};
  for (NodeId& operand : operands) operand = Copy(operand, owner);
  const NodeId last_row = Add({.op = Op::kWavefront,
                               .type = Unsigned(2),
                               .bits = 2,
                               .is_array = true,
                               .rows = m,
                               .operands = std::move(operands)});
  const NodeId rises = Reduce(Op::kSum, Cast(Field(last_row, 0, kBool), result));
  const NodeId falls = Reduce(Op::kSum, Cast(Field(last_row, 1, kBool), result));
  const NodeId risen = Apply(Op::kAdd, {Constant(result, n), rises});
  return Apply(Op::kSubtract, {risen, falls});
}

}  // namespace duet
