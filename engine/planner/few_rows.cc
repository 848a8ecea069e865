#include "engine/planner/few_rows.h"

#include "engine/planner/blocks.h"
#include "engine/planner/lookup.h"

namespace duet {
namespace {

constexpr const char* kNumberColumn = "number";
constexpr std::uint32_t kMostBitsComparedWhole = 24;
// With fewer, the further rounds cost more than the gates that they save.
constexpr std::uint64_t kFewestRowsComparedByHalves = 1 << 14;

// The highest parts in which two keys differ, or their lowest parts if the keys are equal.
struct DecidingParts {
  std::array<NodeId, 2> pair;
  NodeId are_equal;
};

// On shares, a select costs two OTs whatever its width, and a shallow comparison two gates for each bit. So equal high
// halves give way to the low ones, at one gate for each bit in all, until little is left to compare.
DecidingParts DecidingPartsOf(Graph& graph, const std::array<NodeId, 2>& keys) {
  const std::uint32_t width = graph[keys[0]].type.width;
  if (width <= kMostBitsComparedWhole) return {keys, graph.Apply(Op::kEqual, {keys[0], keys[1]})};
  const Type half = Unsigned(width - width / 2);
  const auto of_half = [&](std::uint32_t first_bit, std::uint32_t bits) {
    const auto cut = [&](NodeId key) { return graph.Cast(graph.Field(key, first_bit, Unsigned(bits)), half); };
    return DecidingPartsOf(graph, {cut(keys[0]), cut(keys[1])});
  };
  const DecidingParts low = of_half(0, half.width);
  const DecidingParts high = of_half(half.width, width / 2);
  const auto chosen = [&](std::size_t side) {
    return graph.Apply(Op::kSelect, {high.are_equal, low.pair.at(side), high.pair.at(side)});
  };
  return {{chosen(0), chosen(1)}, graph.Apply(Op::kAnd, {high.are_equal, low.are_equal})};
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
    const std::array compared = by_halves ? DecidingPartsOf(graph, {odd, even}).pair : std::array{odd, even};
    keys = graph.Apply(Op::kSelect, {graph.Apply(Op::kLess, {compared[0], compared[1]}), odd, even});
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
