#include "engine/planner/blocks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

namespace duet {
namespace {

constexpr std::uint64_t kMostBlocksWanted = 1024;
constexpr std::uint64_t kFewestRowsInBlocks = 256;
constexpr std::uint64_t kFewestRowsForALane = 32;
// Each block is a piece of a view in each layer, so their number decides the size of the plan.
constexpr std::uint64_t kUsualMostBlocks = 2048;
constexpr std::uint64_t kMostBlocksForALane = 4;

// A layer of the fetch, which works on pairs of neighbouring blocks.
struct BlockLayer {
  std::array<std::vector<std::uint64_t>, 2> pairs;  // The last block of an odd lane pairs with itself.
  bool keeps_both;                                  // Then all the first blocks come before all the second ones.
  NodeId takes_second;                              // For each pair, whether its second block is to be the first.
};

std::array<std::vector<std::uint64_t>, 2> PairsInLanes(std::uint64_t lanes, std::uint64_t blocks_each) {
  std::array<std::vector<std::uint64_t>, 2> pairs;
  for (std::uint64_t first = 0; first < lanes * blocks_each; first += blocks_each) {
    for (std::uint64_t block = 0; block < blocks_each; block += 2) {
      pairs[0].push_back(first + block);
      pairs[1].push_back(first + std::min(block + 1, blocks_each - 1));
    }
  }
  return pairs;
}

std::array<NodeId, 2> SidesOfPairs(Graph& graph, NodeId array, const BlockLayer& layer, std::uint64_t rows_each) {
  std::array<NodeId, 2> sides{};
  for (const std::size_t side : {0, 1}) {
    std::vector<ViewPiece> pieces;
    for (const std::uint64_t block : layer.pairs.at(side))
      std::ranges::copy(graph.Pieces(array, block * rows_each, rows_each), std::back_inserter(pieces));
    sides.at(side) = graph.Array(graph[array].type, pieces);
  }
  return sides;
}

NodeId EachRowRepeated(Graph& graph, NodeId array, std::uint64_t times) {
  if (times == 1) return array;
  const NodeId shown = Showable(graph, array);
  std::vector<ViewPiece> pieces;
  pieces.reserve(graph[shown].rows);
  for (std::uint64_t row = 0; row < graph[shown].rows; ++row) pieces.push_back({shown, row, times, 0});
  return graph.Array(graph[shown].type, pieces);
}

NodeId AfterLayer(Graph& graph, std::array<NodeId, 2> sides, const BlockLayer& layer, std::uint64_t rows_each) {
  const NodeId takes_second = EachRowRepeated(graph, layer.takes_second, rows_each);
  const NodeId difference = graph.Apply(Op::kXor, {sides[0], sides[1]});
  const NodeId change = graph.Apply(Op::kSelect, {takes_second, difference, graph.Constant(graph[difference].type, 0)});
  const NodeId first = graph.Apply(Op::kXor, {sides[0], change});
  return layer.keeps_both ? graph.Concat(first, graph.Apply(Op::kXor, {sides[1], change})) : first;
}

// The layers follow from tags that travel as the blocks will. A tag's lowest bit is the flag, and the lane is above it.
struct BlockRoutes {
  BlockRoutes(Graph& graph, NodeId flags, const BlockShape& shape) {
    const std::uint64_t lanes = std::bit_ceil(shape.wanted);
    const std::uint32_t lane_bits = std::countr_zero(lanes);
    blocks = DivideRoundingUp(shape.blocks, lanes) * lanes;
    NodeId tags = graph.Concat(flags, graph.Fill(blocks - shape.blocks, graph.Constant(kBool, 0)));
    if (lanes > 1) {
      const NodeId ones = graph.Cast(tags, Unsigned(lane_bits));
      tags = graph.Pack({tags, graph.Apply(Op::kSubtract, {graph.Scan(Op::kCumulativeSum, ones), ones})});
    }
    const auto bit = [&](NodeId of, std::uint32_t index) { return graph.Field(of, index, kBool); };
    for (std::uint32_t level = 0; graph[tags].rows > lanes || level < lane_bits; ++level) {
      BlockLayer& layer = layers.emplace_back();
      layer.keeps_both = level < lane_bits;
      layer.pairs = layer.keeps_both ? PairsInLanes(1, blocks) : PairsInLanes(lanes, graph[tags].rows / lanes);
      std::array sides = SidesOfPairs(graph, tags, layer, 1);
      layer.takes_second = bit(sides[1], 0);
      if (layer.keeps_both) {
        const NodeId second_goes_first = graph.Apply(Op::kNot, {bit(sides[1], 1 + level)});
        layer.takes_second = graph.Apply(Op::kSelect, {bit(sides[0], 0), bit(sides[0], 1 + level), second_goes_first});
      } else {
        for (NodeId& side : sides) side = bit(side, 0);
      }
      tags = AfterLayer(graph, sides, layer, 1);
    }
    is_filled = graph.Slice(bit(tags, 0), 0, shape.wanted);
  }

  std::uint64_t blocks;
  std::vector<BlockLayer> layers;
  NodeId is_filled;  // By lane.
};

}  // namespace

std::uint64_t BlockShape::Moves() const { return rows_each * blocks * (2 + std::bit_width(wanted - 1)) / 2; }

// Unless that makes too many, the blocks are about as many as the rows that are fetched.
std::optional<BlockShape> BlocksFor(std::uint64_t rows, std::uint64_t wanted) {
  if (wanted == 0 || wanted > kMostBlocksWanted) return std::nullopt;
  const std::uint64_t lanes = std::bit_ceil(wanted);
  if (rows < std::max(kFewestRowsInBlocks, kFewestRowsForALane * lanes)) return std::nullopt;
  const std::uint64_t most_blocks = std::max(kUsualMostBlocks, kMostBlocksForALane * lanes);
  std::uint64_t rows_each = 2;
  while (2 * rows_each * rows_each * wanted < rows || rows_each * most_blocks < rows) rows_each *= 2;
  return BlockShape{.rows_each = rows_each, .blocks = DivideRoundingUp(rows, rows_each), .wanted = wanted};
}

NodeId PaddedWithOnes(Graph& graph, NodeId array, std::uint64_t rows) {
  if (graph[array].rows == rows) return array;
  const NodeId ones = graph.Constant(graph[array].type, -1);
  return graph.Concat(array, graph.Fill(rows - graph[array].rows, ones));
}

ColumnTable FlaggedBlocks(Graph& graph, const ColumnTable& rows, NodeId flags, const BlockShape& shape) {
  const BlockRoutes routes(graph, flags, shape);
  const NodeId is_filled = EachRowRepeated(graph, routes.is_filled, shape.rows_each);
  return MovedAsOne(graph, rows, graph[flags].owner, [&](NodeId column) {
    column = PaddedWithOnes(graph, column, routes.blocks * shape.rows_each);
    for (const BlockLayer& layer : routes.layers)
      column = AfterLayer(graph, SidesOfPairs(graph, column, layer, shape.rows_each), layer, shape.rows_each);
    column = graph.Slice(column, 0, shape.wanted * shape.rows_each);
    return graph.Apply(Op::kSelect, {is_filled, column, graph.Constant(graph[column].type, -1)});
  });
}

ColumnTable MovedAsOne(Graph& graph, const ColumnTable& rows, Owner mover, const std::function<NodeId(NodeId)>& move) {
  std::map<Owner, ColumnTable> by_owner;
  for (std::size_t i = 0; i < rows.size(); ++i)
    by_owner[graph[rows.columns()[i]].owner | mover].Add(rows.names()[i], rows.columns()[i]);
  ColumnTable moved;
  for (const auto& [owner, columns] : by_owner) {
    const NodeId all = move(graph.Pack(columns.columns()));
    std::uint32_t end = 0;
    moved.Add(columns.Map([&](NodeId column) {
      const Type type = graph[column].type;
      return graph.Field(all, std::exchange(end, end + type.width), type);
    }));
  }
  return moved.Like(rows);
}

}  // namespace duet
