#include "engine/planner/compaction.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "engine/ir/network_nodes.h"
#include "engine/planner/runs.h"

namespace duet {
namespace {

RowNetwork ButterflyFor(std::uint64_t rows, std::uint64_t wanted) {
  const std::uint64_t block = std::bit_ceil(wanted);
  return {.kind = RowNetwork::Kind::kButterfly,
          .rows = DivideRoundingUp(rows, block) * block,
          .split = rows,
          .lanes = wanted};
}

// Cut, or filled up with zeros.
NodeId WithRows(Graph& graph, NodeId array, std::uint64_t rows) {
  const std::uint64_t has = graph[array].rows;
  if (rows <= has) return graph.Slice(array, 0, rows);
  return graph.Concat(array, graph.Fill(rows - has, graph.Constant(graph[array].type, 0)));
}

// A butterfly with its swaps, and the flags of the rows once they have been made.
struct ButterflyRoute {
  RowNetwork network;
  std::vector<NodeId> swaps;  // Of the layers, counted forward, or of several at a time.
  NodeId flags;

  // The first `rows` of each column afterwards.
  std::vector<NodeId> Follow(Graph& graph, std::vector<NodeId> columns, std::uint64_t rows) const {
    if (swaps.empty() || columns.empty()) return columns;
    std::vector<ViewPiece> pieces;
    for (const NodeId some : swaps)
      std::ranges::copy(graph.Pieces(some, 0, graph[some].rows), std::back_inserter(pieces));
    for (NodeId& column : columns) column = WithRows(graph, column, network.rows);
    columns = AddNetwork(graph, Op::kSwitchRows, {network}, columns, graph.Array(kBool, pieces));
    for (NodeId& column : columns) column = graph.Slice(column, 0, rows);
    return columns;
  }
};

// For each row, the XOR of itself and the earlier rows that are a multiple of `distance` away.
NodeId ParitiesAt(Graph& graph, NodeId flags, std::uint64_t distance) {
  const RowNetwork scanner{.kind = RowNetwork::Kind::kScanner, .rows = graph[flags].rows, .lanes = distance};
  return graph.Append({.op = Op::kCumulativeXor,
                       .type = kBool,
                       .bits = 1,
                       .is_array = true,
                       .rows = scanner.rows,
                       .operands = {graph.Copy(flags, graph[flags].owner)},
                       .attribute = NetworkAttribute{.network = scanner, .columns = {"flag"}}});
}

// If the parity of a pair's lower row is odd, either it is kept and belongs there, or the higher row belongs where it
// is.
ButterflyRoute RouteToFront(Graph& graph, NodeId keeps, std::uint64_t wanted) {
  ButterflyRoute route{.network = ButterflyFor(graph[keeps].rows, wanted)};
  route.flags = WithRows(graph, keeps, route.network.rows);
  const auto steer = [&](NetworkAttribute attribute, const std::vector<NodeId>& columns) {
    const std::vector<NodeId> results = AddNetwork(graph, Op::kSteerRows, std::move(attribute), columns);
    route.flags = results.front();
    route.swaps.push_back(results.back());
  };
  const auto levels = static_cast<std::uint32_t>(std::bit_width(wanted - 1));
  for (std::uint32_t level = 0; level < levels; ++level) {
    steer({.network = route.network.Part(level, 1), .columns = {"flag", "parity"}},
          {route.flags, ParitiesAt(graph, route.flags, std::uint64_t{1} << level)});
  }
  if (route.network.rows > std::bit_ceil(wanted))
    steer({.network = route.network.Part(levels), .columns = {"flag"}, .keys = 1}, {route.flags});
  route.flags = graph.Slice(route.flags, 0, wanted);
  return route;
}

std::vector<NodeId> AtFront(Graph& graph, const ButterflyRoute& route, std::vector<NodeId> columns) {
  columns = route.Follow(graph, std::move(columns), graph[route.flags].rows);
  for (NodeId& column : columns)
    column = graph.Apply(Op::kSelect, {route.flags, column, graph.Constant(graph[column].type, 0)});
  return columns;
}

// The flagged rows come first, and their places rise. Each layer uses up the highest bit of those.
ButterflyRoute RouteToPlaces(Graph& graph, NodeId flags, NodeId places, std::uint64_t rows) {
  const auto levels = static_cast<std::uint32_t>(std::bit_width(rows - 1));
  ButterflyRoute route{.network = ButterflyFor(rows, rows), .swaps = std::vector<NodeId>(levels), .flags = flags};
  for (std::uint32_t level = levels; level-- > 0;) {
    const std::uint64_t distance = std::uint64_t{1} << level;
    RowNetwork layer = route.network.Part(level, 1);
    layer.rows = DivideRoundingUp(rows, 2 * distance) * 2 * distance;
    places = WithRows(graph, places, layer.rows);
    std::vector columns = {WithRows(graph, route.flags, layer.rows)};
    if (level > 0) columns.push_back(graph.Field(places, 0, Unsigned(level)));
    const NodeId goes_high = graph.Field(places, level, kBool);
    const NodeId goes_low = graph.Apply(Op::kNot, {goes_high});
    const NodeId other_goes_high = WithRows(graph, graph.Slice(goes_high, distance, layer.rows - distance), layer.rows);
    columns.push_back(graph.Apply(Op::kSelect, {columns[0], goes_low, other_goes_high}));
    columns = AddNetwork(graph, Op::kSteerRows, {layer}, columns);
    route.flags = columns[0];
    places = columns[1];
    route.swaps[level] = columns.back();
  }
  route.network.backward = true;
  route.flags = graph.Slice(route.flags, 0, rows);
  return route;
}

// A count past the rows of the result is as good as those.
NodeId ShortCounts(Graph& graph, NodeId counts, std::uint64_t rows) {
  const Type type = Unsigned(std::bit_width(rows));
  if (graph[counts].bits <= type.width) return graph.Cast(counts, type);
  const NodeId is_more = graph.Overflows(counts, type);
  const NodeId low = graph.Cast(counts, type);
  return graph.Apply(Op::kSelect, {is_more, graph.Constant(type, rows), low});
}

}  // namespace

std::vector<NodeId> ExpandCompact(Graph& graph, NodeId keeps, const std::vector<NodeId>& columns, std::uint64_t rows) {
  const Type count = Unsigned(std::bit_width(graph[keeps].rows));
  NodeId has_more = graph.Constant(kBool, 0);
  if (rows < graph[keeps].rows) {
    const NodeId kept = graph.Reduce(Op::kSum, graph.Cast(keeps, count));
    has_more = graph.Apply(Op::kLess, {graph.Constant(count, rows), kept});
  }
  const ButterflyRoute route = RouteToFront(graph, keeps, rows);
  std::vector<NodeId> results = AtFront(graph, route, columns);
  results.insert(results.begin(), {graph.Fill(1, has_more), route.flags});
  return results;
}

std::vector<NodeId> ExpandRepeat(Graph& graph, NodeId counts, const std::vector<NodeId>& columns, std::uint64_t rows,
                                 std::uint32_t number_bits) {
  const std::uint64_t given = graph[counts].rows;
  counts = ShortCounts(graph, counts, rows);
  const Type total =
      Unsigned(std::max<std::uint32_t>(graph[counts].bits + std::bit_width(given), std::bit_width(rows)));
  counts = graph.Cast(counts, total);
  const NodeId ends = graph.Scan(Op::kCumulativeSum, counts);
  const NodeId offsets = graph.Concat(graph.Constant(total, 0), graph.Slice(ends, 0, given - 1));
  const NodeId has_copies = graph.Apply(Op::kLess, {graph.Constant(total, 0), counts});
  const NodeId has_room = graph.Apply(Op::kLess, {offsets, graph.Constant(total, rows)});
  const ButterflyRoute front =
      RouteToFront(graph, graph.Apply(Op::kAnd, {has_copies, has_room}), std::min(given, rows));

  const NodeId places = graph.Cast(offsets, Unsigned(std::bit_width(rows)));
  const ButterflyRoute back =
      RouteToPlaces(graph, front.flags, front.Follow(graph, {places}, graph[front.flags].rows)[0], rows);
  std::vector<NodeId> results = back.Follow(graph, AtFront(graph, front, columns), rows);
  const NodeId starts = graph.Concat(graph.Constant(kBool, 1), graph.Slice(back.flags, 1, rows - 1));
  NodeId numbers = graph.Fill(rows, graph.Constant(kBool, 0));
  if (number_bits > 0) {
    const NodeId goes_on = graph.Apply(Op::kNot, {starts});
    numbers = ExpandScanRuns(
        graph, starts,
        {{.values = goes_on, .combination = Combination::kSum, .bounds = {0, 1}, .width = number_bits}})[0];
  }
  if (rows > 1 && !results.empty()) {
    std::vector<CombinedColumn> carried;
    carried.reserve(results.size());
    for (const NodeId column : results) carried.push_back({column, Combination::kFirst});
    results = RunScanner(graph, starts).Run(carried);
  }
  results.insert(results.begin(), numbers);
  return results;
}

}  // namespace duet
