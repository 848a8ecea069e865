#include "engine/planner/few_rows.h"

#include "engine/planner/blocks.h"
#include "engine/planner/lookup.h"

namespace duet {
namespace {

constexpr const char* kNumberColumn = "number";

NodeId LeastOfEachBlock(Graph& graph, NodeId keys, const BlockShape& shape) {
  keys = PaddedWithOnes(graph, keys, shape.blocks * shape.rows_each);
  while (graph[keys].rows > shape.blocks) {
    const NodeId shown = Showable(graph, keys);
    const auto every_second = [&](std::uint64_t first) {
      return graph.Array(graph[shown].type,
                         {{.node = shown, .first = first, .count = graph[shown].rows / 2, .step = 2}});
    };
    const NodeId even = every_second(0);
    const NodeId odd = every_second(1);
    keys = graph.Apply(Op::kSelect, {graph.Apply(Op::kLess, {odd, even}), odd, even});
  }
  return keys;
}

// Blocks keep their order, so a block's number settles ties as its rows' numbers would. The rows that fill up the last
// block come after all others.
ColumnTable LeastRows(Ordering& ordering, ColumnTable rows, std::size_t keys, std::uint64_t count) {
  Graph& graph = ordering.graph();
  while (const std::optional<BlockShape> shape = BlocksFor(ordering.RowsOf(rows), count)) {
    const NodeId numbers = graph.Iota(shape->blocks);
    ColumnTable blocks(kNumberColumn, ordering.Narrowed(numbers));
    blocks.Add(kKeyColumn, LeastOfEachBlock(graph, rows.columns().back(), *shape));
    const NodeId best = LeastRows(ordering, blocks, 2, count)[kNumberColumn];
    const NodeId flags = ExpandLookup(ordering, {.keys = {numbers}, .table_keys = {best}})[kFoundColumn];
    rows = FlaggedBlocks(graph, rows, flags, *shape);
  }
  const RowRange first{0, count};
  return ordering.Gather(ordering.InOrder(rows, keys).rows, {&first, 1});
}

ColumnTable SomeInOwnOrder(Ordering& ordering, const ColumnTable& rows, std::size_t keys,
                           std::span<const RowRange> wanted) {
  Graph& graph = ordering.graph();
  const auto [own, others] = ordering.SplitAt(graph[rows.columns().back()].owner, rows);
  ColumnTable numbered(kNumberColumn, graph.Iota(ordering.RowsOf(rows)));
  ColumnTable some = ordering.Gather(ordering.InOrder(numbered.Add(own), keys).rows, wanted);
  if (others.size() > 0) some.Add(RowsByNumber(ordering, some[kNumberColumn], others, {.has_distinct_keys = true}));
  return some.Like(rows);
}

}  // namespace

ColumnTable SomeInOrder(Ordering& ordering, const ColumnTable& rows, std::size_t keys,
                        std::span<const RowRange> wanted) {
  const std::uint64_t end = wanted.back().first + wanted.back().count;
  if (!ordering.IsDoneAlone(ordering.graph()[rows.columns().back()].owner))
    return ordering.Gather(LeastRows(ordering, rows, keys, end), wanted);
  if (BlocksFor(ordering.RowsOf(rows), PlaceAmong(wanted, end))) return SomeInOwnOrder(ordering, rows, keys, wanted);
  return ordering.Gather(ordering.InOrder(rows, keys).rows, wanted);
}

}  // namespace duet
