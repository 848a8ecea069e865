#include "engine/planner/runs.h"

#include <algorithm>
#include <utility>

#include "engine/ir/network_nodes.h"

namespace duet {
namespace {

// These layers have seven eighths of the pairs on the way up, and their sums are still short.
constexpr std::uint32_t kLayersOfShortSums = 3;
constexpr std::uint64_t kFewestRowsForShortSums = 64;

// The type that holds a combination of so many of the column's rows.
Type TypeAfter(const Graph& graph, const RunColumn& column, std::uint64_t rows) {
  if (column.combination != Combination::kSum) return graph[column.values].type;
  const Type exact = SumOf(column.bounds, rows).type();
  return {exact.kind, std::min(exact.width, column.width)};
}

// The keys in one or two parts. Where each party has one, it sorts that alone, and only their merge is joint.
std::vector<RowRange> PartsOfKeys(const Graph& graph, NodeId keys) {
  const GraphNode& node = graph[keys];
  Owner owner = Owner::kPublic;
  for (const ViewPiece& piece : node.pieces()) {
    const Owner next = graph[piece.node].owner;
    if (IsOneParty(owner) ? (owner | next) != owner : owner == Owner::kJoint && IsOneParty(next))
      return {{0, piece.start}, {piece.start, node.rows - piece.start}};
    owner = owner | next;
  }
  return {{0, node.rows}};
}

// Each row becomes the last of its run. Only the columns whose rows differ within a run need that.
void CarryBack(Graph& graph, NodeId starts, const std::vector<RunColumn>& columns, std::vector<NodeId>& scanned) {
  std::vector<CombinedColumn> reversed;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].combination != Combination::kFirst)
      reversed.push_back({graph.Reverse(scanned[i]), Combination::kFirst});
  }
  if (reversed.empty()) return;
  const NodeId before_ends = graph.Reverse(graph.Slice(starts, 1, graph[starts].rows - 1));
  const NodeId ends = graph.Concat(graph.Constant(kBool, 1), before_ends);
  const std::vector<NodeId> carried = RunScanner(graph, ends).Run(reversed);
  for (std::size_t i = 0, next = 0; i < columns.size(); ++i) {
    if (columns[i].combination != Combination::kFirst) scanned[i] = graph.Reverse(carried[next++]);
  }
}

}  // namespace

std::vector<NodeId> ExpandScanRuns(Graph& graph, NodeId starts, const std::vector<RunColumn>& columns) {
  const std::uint64_t rows = graph[starts].rows;
  std::vector<NodeId> values;
  values.reserve(columns.size());
  for (const RunColumn& column : columns) values.push_back(column.values);
  RunScanner scanner(graph, starts);
  const auto run = [&](std::uint64_t most_rows, std::uint32_t first_layer, std::uint32_t layers) {
    std::vector<CombinedColumn> widened;
    widened.reserve(columns.size());
    for (const RunColumn& column : columns)
      widened.push_back({graph.Cast(values[widened.size()], TypeAfter(graph, column, most_rows)), column.combination});
    values = scanner.Run(widened, first_layer, layers);
  };
  const auto grows_later = [&](const RunColumn& column) {
    return TypeAfter(graph, column, 1 << kLayersOfShortSums) != TypeAfter(graph, column, rows);
  };
  const bool starts_short = rows >= kFewestRowsForShortSums && std::ranges::any_of(columns, grows_later);
  if (starts_short) run(1 << kLayersOfShortSums, 0, kLayersOfShortSums);
  run(rows, starts_short ? kLayersOfShortSums : 0, RowNetwork::kAllLayers);
  return values;
}

std::vector<NodeId> ExpandCombineByKey(Ordering& ordering, NodeId keys, std::vector<RunColumn> columns) {
  Graph& graph = ordering.graph();
  ColumnTable table;
  for (const RunColumn& column : columns) table.Add(fmt::format("column {}", table.size() + 1), column.values);
  // Only a party's own trusted sort is stable by itself. Elsewhere the row's number settles which is the first.
  const bool is_numbered = !ordering.IsDoneAlone(graph[keys].owner) &&
                           std::ranges::count(columns, Combination::kFirst, &RunColumn::combination) > 0;
  const std::size_t deciding = is_numbered ? 2 : 1;
  const Type key_type = NarrowTypeOf(graph[keys]);

  std::vector<Ordering::Ordered> parts;
  const std::vector<RowRange> ranges = PartsOfKeys(graph, keys);
  for (const RowRange& range : ranges) {
    ColumnTable part = ordering.Gather(table, {&range, 1});
    if (is_numbered) {
      const NodeId numbers = graph.Iota(graph[keys].rows);
      part.Add("row", ordering.Narrowed(ordering.Gather(numbers, {&range, 1})));
    }
    part.Add(kKeyColumn, graph.Field(ordering.Gather(keys, {&range, 1}), 0, key_type));
    parts.push_back(ordering.InOrder(part, deciding));
  }
  const Ordering::Ordered all = parts.size() == 1 ? parts[0] : ordering.Merged(parts[0].rows, parts[1].rows, deciding);

  const NodeId starts = RunStartsOf(graph, all.rows[kKeyColumn]);
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i].values = all.rows[table.names()[i]];
  std::vector<NodeId> combined = ExpandScanRuns(graph, starts, columns);
  CarryBack(graph, starts, columns, combined);

  const ColumnTable undone = ordering.Undo(all.moves, table.With(combined));
  if (parts.size() == 1) return undone.columns();
  const ColumnTable first = ordering.Undo(parts[0].moves, ordering.Gather(undone, {&ranges[0], 1}));
  const ColumnTable second = ordering.Undo(parts[1].moves, ordering.Gather(undone, {&ranges[1], 1}));
  for (std::size_t i = 0; i < combined.size(); ++i) combined[i] = graph.Concat(first.columns()[i], second.columns()[i]);
  return combined;
}

}  // namespace duet
