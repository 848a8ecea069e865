#include "engine/ir/cells.h"

#include <array>
#include <map>
#include <utility>

namespace duet {
namespace {

// A NaN is both the least and the greatest, so that it is not lost whatever its place.
NodeId Beats(Graph& graph, bool least, NodeId later, NodeId earlier) {
  if (!graph[later].type.is_float()) return graph.Apply(Op::kLess, {least ? later : earlier, least ? earlier : later});
  const NodeId is_nan = graph.Apply(Op::kNot, {graph.Apply(Op::kEqual, {later, later})});
  return graph.Apply(Op::kOr, {graph.Apply(Op::kLess, {least ? later : earlier, least ? earlier : later}),
                               graph.Apply(Op::kAnd, {is_nan, graph.Apply(Op::kEqual, {earlier, earlier})})});
}

NodeId EverySecondRow(Graph& graph, NodeId value, std::uint64_t first, std::uint64_t count) {
  if (!graph[value].is_array) return value;
  return graph.Array(graph[value].type, {{.node = value, .first = first, .count = count, .step = 2}});
}

NodeId InputLike(Graph& cell, const GraphNode& node, Owner owner) {
  return cell.Input(cell.size(), node.type, owner, std::nullopt, node.bits);
}

// Exchanges the two rows if `swaps`, at one AND gate for each bit.
void SwapIf(Graph& graph, NodeId swaps, std::span<NodeId> low, std::span<NodeId> high) {
  for (std::size_t i = 0; i < low.size(); ++i) {
    const NodeId difference = graph.Apply(Op::kXor, {low[i], high[i]});
    const NodeId change = graph.Apply(Op::kSelect, {swaps, difference, graph.Constant(graph[low[i]].type, 0)});
    low[i] = graph.Apply(Op::kXor, {low[i], change});
    high[i] = graph.Apply(Op::kXor, {high[i], change});
  }
}

// The higher row after a step of kCombineRows. All the gates that `stays` steers are of one level, so that they make
// one wide AND.
NodeId CombinedUnless(Graph& graph, NodeId stays, Combination combination, NodeId low, NodeId high) {
  const Type type = graph[high].type;
  const auto select = [&](NodeId flag, NodeId set, NodeId clear) {
    return graph.Apply(Op::kSelect, {flag, set, clear});
  };
  if (combination == Combination::kFirst) return select(stays, high, low);
  if (type.is_float()) return select(stays, high, graph.Apply(Op::kAdd, {low, high}));
  if (combination == Combination::kSum)
    return graph.Apply(Op::kAdd, {select(stays, graph.Constant(type, 0), low), high});
  const bool least = combination == Combination::kLeast;
  if (type == Unsigned(1))
    return graph.Apply(least ? Op::kAnd : Op::kOr, {select(stays, graph.Constant(type, least ? 1 : 0), low), high});
  return select(graph.Apply(Op::kOr, {stays, Beats(graph, least, high, low)}), high, low);
}

// Adds the tree's levels, on whole arrays of `rows` rows, and returns single values.
Partial ReduceByLevels(Graph& graph, Op op, Partial partial, std::uint64_t rows) {
  for (std::uint32_t level = 0; rows > 1; rows = DivideRoundingUp(rows, 2), ++level) {
    std::array<Partial, 2> halves;
    for (NodeId& value : partial) {
      if (graph[value].is_array) value = Showable(graph, value);
      for (const std::uint64_t first : {0, 1})
        halves.at(first).push_back(EverySecondRow(graph, value, first, rows / 2));
    }
    Partial next = Combine(graph, op, level, halves[0], halves[1]);
    for (std::size_t i = 0; rows % 2 == 1 && i < next.size(); ++i) {
      const NodeId pairs = graph.Slice(next[i], 0, rows / 2);
      next[i] = graph.Concat(pairs, graph.Row(partial[i], rows - 1));
    }
    partial = std::move(next);
  }
  for (NodeId& value : partial) value = graph.Row(value, 0);
  return partial;
}

}  // namespace

Partial StartPartial(Graph& graph, Op op, std::vector<NodeId> row) {
  if (op == Op::kArgMin || op == Op::kArgMax) row.push_back(graph.Constant(Unsigned(32), 0));
  return row;
}

Partial Combine(Graph& graph, Op op, std::uint32_t level, const Partial& left, const Partial& right) {
  if (const std::optional<Op> step = InfoOf(op).step) return {graph.Apply(*step, {left[0], right[0]})};
  Partial both;
  if (op == Op::kFirst) {
    for (std::size_t i = 0; i < left.size(); ++i)
      both.push_back(graph.Apply(Op::kSelect, {left[0], left[i], right[i]}));
    return both;
  }
  const NodeId right_wins = Beats(graph, op == Op::kMin || op == Op::kArgMin, right[0], left[0]);
  both.push_back(graph.Apply(Op::kSelect, {right_wins, right[0], left[0]}));
  if (left.size() > 1) {
    // The index gains one bit at each level, which is the comparison itself (Kolesnikov, Sadeghi, Schneider 2009).
    const NodeId further = graph.Apply(Op::kOr, {right[1], graph.Constant(Unsigned(32), mpz_class(1) << level)});
    both.push_back(graph.Apply(Op::kSelect, {right_wins, further, left[1]}));
  }
  return both;
}

NodeId ScanByDoubling(Graph& graph, Op op, NodeId array) {
  const std::uint64_t rows = graph[array].rows;
  for (std::uint64_t distance = 1; distance < rows; distance *= 2) {
    const NodeId done = graph.Slice(array, 0, distance);
    const NodeId earlier = graph.Slice(array, 0, rows - distance);
    const NodeId later = graph.Slice(array, distance, rows - distance);
    array = graph.Concat(done, graph.Apply(InfoOf(op).step.value(), {earlier, later}));
  }
  return array;
}

Computation UnrollTrees(const Computation& computation, bool (*unrolls)(const GraphNode& node)) {
  Computation unrolled = computation.WithoutGraph();
  Graph& graph = unrolled.graph;
  std::map<NodeId, Partial> results;
  Rebuild(computation, unrolled, [&](NodeId id, std::span<const NodeId> places) {
    const GraphNode& node = computation.graph[id];
    if (node.op == Op::kResult && results.contains(node.operands[0]))
      return Showable(graph, results.at(node.operands[0]).at(node.Get<ResultAttribute>().index));
    if ((!IsReduction(node.op) && ClassOf(node.op) != OpClass::kScan) || !unrolls(node))
      return graph.Adopt(node, places);
    std::vector<NodeId> operands = node.operands;
    for (NodeId& operand : operands) operand = places[operand];
    if (!IsReduction(node.op)) return Showable(graph, ScanByDoubling(graph, node.op, operands[0]));
    const std::uint64_t rows = graph[operands[0]].rows;
    return Showable(
        graph, (results[id] = ReduceByLevels(graph, node.op, StartPartial(graph, node.op, operands), rows)).back());
  });
  return unrolled;
}

Diagonal DiagonalOf(std::uint64_t rows, std::uint64_t columns, std::uint64_t index) {
  const std::uint64_t first = index - std::min(index, columns - 1);
  return {
      .first_row = first, .first_column = columns - 1 - (index - first), .cells = std::min(index + 1, rows) - first};
}

Cell WavefrontCell(const Graph& graph, const GraphNode& wavefront) {
  Graph cell;
  for (const NodeId operand : wavefront.operands) InputLike(cell, graph[operand], wavefront.owner);
  constexpr NodeId kDown = 2;
  constexpr NodeId kAcross = 3;
  const auto falls = [&](NodeId difference) { return cell.Field(difference, 1, kBool); };
  const NodeId either_falls = cell.Apply(Op::kOr, {falls(kDown), falls(kAcross)});
  const NodeId flat = cell.Apply(Op::kOr, {cell.Apply(Op::kEqual, {0, 1}), either_falls});  // Along the diagonal.
  // A difference that leaves the cell is the diagonal's less the other difference that arrived. It falls if the
  // diagonal is flat and the other rose. It rises if the other fell, or if the diagonal is not flat and the other did
  // not rise. Those two cases exclude each other, so their OR is an XOR.
  const auto leaving = [&](NodeId other) {
    const NodeId rose = cell.Field(other, 0, kBool);
    const NodeId fall = cell.Apply(Op::kAnd, {flat, rose});
    NodeId rise = cell.Apply(Op::kNot, {flat});
    for (const NodeId term : {rose, fall, falls(other)}) rise = cell.Apply(Op::kXor, {rise, term});
    return cell.Pack({rise, fall});
  };
  std::vector<NodeId> outputs = {leaving(kAcross), leaving(kDown)};
  return {std::move(cell), std::move(outputs)};
}

Cell NetworkCell(const Graph& graph, const GraphNode& network) {
  const auto& attribute = network.Get<NetworkAttribute>();
  const std::size_t columns = attribute.columns.size();
  Graph cell;
  std::vector<NodeId> rows;
  rows.reserve(2 * columns + 1);
  for (std::size_t i = 0; i < 2 * columns; ++i)
    rows.push_back(InputLike(cell, graph[network.operands[i % columns]], network.owner));
  const std::span low = std::span(rows).first(columns);
  const std::span high = std::span(rows).last(columns);
  if (const std::optional<Op> step = InfoOf(network.op).step) {
    high[0] = cell.Apply(*step, {low[0], high[0]});
  } else if (network.op == Op::kCarryRows) {
    const NodeId stays = high[0];
    for (std::size_t i = 0; i < columns; ++i) high[i] = cell.Apply(Op::kSelect, {stays, high[i], low[i]});
  } else if (network.op == Op::kSwitchRows) {
    SwapIf(cell, InputLike(cell, graph[network.operands.back()], network.owner), low, high);
  } else if (network.op == Op::kCombineRows) {
    const NodeId stays = InputLike(cell, graph[network.operands.back()], network.owner);
    for (std::size_t i = 0; i < columns; ++i)
      high[i] = CombinedUnless(cell, stays, attribute.combinations.at(i), low[i], high[i]);
  } else if (network.op == Op::kSteerRows) {
    const NodeId swaps = cell.Apply(Op::kNot, {cell.Field(low.back(), 0, kBool)});
    SwapIf(cell, swaps, low, high);
    rows.push_back(swaps);
  } else {
    const auto key = [&](std::span<const NodeId> row) {
      return cell.Pack({row.end() - static_cast<std::ptrdiff_t>(attribute.keys), row.end()});
    };
    const NodeId swaps = cell.Apply(Op::kLess, {key(high), key(low)});
    SwapIf(cell, swaps, low, high);
    rows.push_back(swaps);
  }
  return {std::move(cell), std::move(rows)};
}

}  // namespace duet
