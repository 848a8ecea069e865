#include "engine/planner/few_rows.h"

#include "engine/planner/blocks.h"
#include "engine/planner/lookup.h"

namespace duet {
namespace {

constexpr const char* kNumberColumn = "number";
constexpr std::uint32_t kMostBitsComparedWhole = 24;
// With fewer, the further rounds cost more than the gates that they save.
constexpr std::uint64_t kFewestRowsComparedByHalves = 1 << 14;

// On shares, a select costs two OTs whatever its width, and a shallow comparison two gates for each bit. So equal high
// halves give way to the low ones, at one gate for each bit in all, until little is left to compare.
NodeId IsLessByHalves(Graph& graph, std::array<NodeId, 2> pair) {
  while (graph[pair[0]].type.width > kMostBitsComparedWhole) {
    const std::uint32_t width = graph[pair[0]].type.width;
    const Type low = Unsigned(width - width / 2);
    std::array<NodeId, 2> high{};
    for (const std::size_t side : {0, 1})
      high.at(side) = graph.Cast(graph.Field(pair.at(side), low.width, Unsigned(width / 2)), low);
    const NodeId are_equal = graph.Apply(Op::kEqual, {high[0], high[1]});
    for (const std::size_t side : {0, 1})
      pair.at(side) = graph.Apply(Op::kSelect, {are_equal, graph.Field(pair.at(side), 0, low), high.at(side)});
  }
  return graph.Apply(Op::kLess, {pair[0], pair[1]});
}

NodeId LeastOfEachBlock(Ordering& ordering, NodeId keys, const BlockShape& shape) {
  Graph& graph = ordering.graph();
  keys = PaddedWithOnes(graph, keys, shape.blocks * shape.rows_each);
  while (graph[keys].rows > shape.blocks) {
    const NodeId shown = Showable(graph, keys);
    const auto every_second = [&](std::uint64_t first) {
      return graph.Array(graph[shown].type,
                         {{.node = shown, .first = first, .count = graph[shown].rows / 2, .step = 2}});
    };
    const NodeId even = every_second(0);
    const NodeId odd = every_second(1);
    const bool by_halves = ordering.MovesByOts() && graph[odd].rows >= kFewestRowsComparedByHalves;
    const NodeId is_less = by_halves ? IsLessByHalves(graph, {odd, even}) : graph.Apply(Op::kLess, {odd, even});
    keys = graph.Apply(Op::kSelect, {is_less, odd, even});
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
    blocks.Add(kKeyColumn, LeastOfEachBlock(ordering, rows.columns().back(), *shape));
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
