#include "engine/planner/own_lookup.h"

#include "engine/planner/blocks.h"
#include "engine/planner/messages.h"

namespace duet {
namespace {

NodeId PaddedWithZeros(Graph& graph, NodeId array, std::uint64_t rows) {
  const NodeId zero = graph.Constant(graph[array].type, 0);
  return graph.Concat(array, graph.Fill(rows - graph[array].rows, zero));
}

}  // namespace

// The sort is stable, so a run of equal keys starts with the table's first such row, or else with a key's zeros.
ColumnTable LookUpAlone(Ordering& ordering, NodeId keys, NodeId table_keys, const ColumnTable& columns) {
  Graph& graph = ordering.graph();
  const std::uint64_t table_rows = graph[table_keys].rows;
  const NodeId both = graph.Concat(table_keys, keys);
  const Ordering::Ordered sorted = ordering.InOrder(ColumnTable(kKeyColumn, both), 1);
  const NodeId starts = RunStartsOf(graph, sorted.rows[kKeyColumn]);
  ColumnTable results(kFoundColumn, graph.Fill(table_rows, graph.Constant(kBool, 1)));
  results.Add(columns.Map([&](NodeId column) { return ordering.Narrowed(column); }));
  return MovedAsOne(graph, results, graph[both].owner, [&](NodeId packed) {
    ColumnTable rows("columns", PaddedWithZeros(graph, packed, graph[both].rows));
    rows = ordering.CarryDown(ColumnTable("starts a run", starts).Add(ordering.Follow(sorted.moves, rows))).Like(rows);
    return graph.Slice(ordering.Undo(sorted.moves, rows).columns()[0], table_rows, graph[keys].rows);
  });
}

// The table's rows stand for a match's bins, and the bin after them is that of the keys which were not found.
ColumnTable SpreadByNumber(Ordering& ordering, NodeId numbers, const ColumnTable& columns, LookupAttribute attribute) {
  Graph& graph = ordering.graph();
  const Owner router = IsOneParty(graph[numbers].owner) ? graph[numbers].owner : Owner::kParty0;
  const std::uint64_t table_rows = ordering.RowsOf(columns);
  const std::uint64_t rows = graph[numbers].rows;
  const std::uint64_t bins = std::max(table_rows + 1, rows);
  numbers = graph.Copy(graph.Cast(numbers, Unsigned(32)), router);
  const Ordering::Ordered sorted = ordering.InOrder(ColumnTable("row", graph.Iota(rows)).Add(kKeyColumn, numbers), 1);
  const NodeId order = graph.Copy(sorted.rows["row"], router);
  const NodeId ends = EndsOfGroups(graph, sorted.rows[kKeyColumn], bins);
  const ColumnTable by_bin =
      columns.Map([&](NodeId column) { return PaddedWithZeros(graph, ordering.Narrowed(column), bins); });
  ColumnTable spread = columns.With(MovedByOts(
      graph, {.op = Op::kSpread, .rows = rows, .operands = {order, ends}, .attribute = attribute}, by_bin.columns()));
  if (!attribute.has_distinct_keys) return spread;

  // Only the first row with a number has been given its bin. The others have rows that nobody asked for.
  const ColumnTable firsts("is first", RunStartsOf(graph, sorted.rows[kKeyColumn]));
  const NodeId is_first = ordering.Undo(sorted.moves, firsts).columns()[0];
  return spread.Map([&](NodeId column) {
    return graph.Apply(Op::kSelect, {is_first, column, graph.Constant(graph[column].type, 0)});
  });
}

}  // namespace duet
