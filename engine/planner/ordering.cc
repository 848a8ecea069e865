#include "engine/planner/ordering.h"

#include <utility>

namespace duet {

NodeId Ordering::Gather(NodeId array, const std::vector<RowRange>& ranges) {
  std::vector<ViewPiece> pieces;
  for (const auto& [first, count] : ranges)
    std::ranges::copy(graph_.Pieces(array, first, count), std::back_inserter(pieces));
  return graph_.Array(graph_[array].type, pieces);
}

NodeId Ordering::Concat(NodeId first, NodeId second) {
  std::vector<ViewPiece> pieces = graph_.Pieces(first, 0, graph_[first].rows);
  std::ranges::copy(graph_.Pieces(second, 0, graph_[second].rows), std::back_inserter(pieces));
  return graph_.Array(graph_[first].type, pieces);
}

std::map<Owner, std::vector<Ordering::RowRange>> Ordering::RowsByOwner(NodeId array) {
  const GraphNode& node = graph_[array];
  if (node.op != Op::kView || node.owner != Owner::kJoint) return {{node.owner, {{0, node.rows}}}};
  std::map<Owner, std::vector<RowRange>> ranges;
  for (const ViewPiece& piece : node.pieces) ranges[graph_[piece.node].owner].push_back({piece.start, piece.count});
  return ranges;
}

NodeId Ordering::RunNetwork(Op op, const RowNetwork& network, std::vector<NodeId> operands, std::uint32_t detail) {
  const NodeId copy = operands[0] = graph_.Copy(operands[0], graph_[operands[0]].owner | graph_[operands.back()].owner);
  return graph_.Append({.op = op,
                        .type = graph_[copy].type,
                        .bits = graph_[copy].bits,
                        .is_array = true,
                        .rows = network.rows,
                        .operands = std::move(operands),
                        .detail = detail,
                        .network = network});
}

Ordering::Ordered Ordering::Compared(const RowNetwork& network, NodeId rows, std::uint32_t first_key_bit) {
  if (network.rows < 2) return {rows};
  const NodeId sorted = RunNetwork(Op::kCompareRows, network, {rows}, first_key_bit);
  // More swaps than an array can hold matter only if they are followed, and Follow refuses them.
  const std::uint64_t pairs = std::min(network.Pairs(), kMaxRows);
  return {sorted,
          {network,
           graph_.Append(
               {.op = Op::kSwaps, .type = kBool, .bits = 1, .is_array = true, .rows = pairs, .operands = {sorted}})}};
}

// The swaps are copied once, and all else reads the copy, so a party cannot give different ones for different columns.
Ordering::Moves Ordering::Route(std::vector<NodeId> keys, Owner owner, std::uint64_t rows) {
  if (rows < 2) return {};
  const RowNetwork network{RowNetwork::Kind::kPermuter, rows};
  for (NodeId& key : keys) key = graph_.Copy(key, owner);
  const NodeId swaps = graph_.Append({.op = Op::kRoute,
                                      .type = kBool,
                                      .bits = 1,
                                      .owner = owner,
                                      .is_array = true,
                                      .rows = network.Pairs(),
                                      .operands = std::move(keys),
                                      .network = network});
  return {network, graph_.Copy(swaps, owner)};
}

NodeId Ordering::Follow(const Moves& moves, NodeId rows) {
  if (!moves.swaps) return rows;
  NodeId swaps = *moves.swaps;
  if (graph_[swaps].rows != moves.network.Pairs())
    throw TooLarge("{} keys that neither party has alone are too many to look up; split the job", moves.network.rows);
  const Owner owner = graph_[rows].owner | graph_[swaps].owner;
  if (owner != graph_[swaps].owner) {
    const auto [copy, is_new] = handed_over_.try_emplace({swaps, owner});
    if (is_new) copy->second = graph_.Copy(swaps, owner);
    swaps = copy->second;
  }
  return RunNetwork(Op::kSwitchRows, moves.network, {rows, swaps});
}

NodeId Ordering::Undo(Moves moves, NodeId rows) {
  moves.network.backward = true;
  return Follow(moves, rows);
}

NodeId Ordering::CarryDown(NodeId rows) {
  return RunNetwork(Op::kCarryRows, {RowNetwork::Kind::kScanner, graph_[rows].rows}, {rows});
}

Ordering::Ordered Ordering::InOrder(NodeId ranks) {
  const std::uint64_t rows = graph_[ranks].rows;
  if (!CanRoute(ranks) || rows < 2) return Compared({RowNetwork::Kind::kSorter, rows}, ranks, 0);
  const Moves moves = Route({ranks}, graph_[ranks].owner, rows);
  const NodeId sorted = Follow(moves, ranks);
  if (MustVerify(ranks)) {
    const NodeId falls =
        graph_.Apply(Op::kLess, {graph_.Slice(sorted, 1, rows - 1), graph_.Slice(sorted, 0, rows - 1)});
    checks_.push_back(graph_.Apply(Op::kNot, {graph_.Reduce(Op::kAny, falls)}));
  }
  return {sorted, moves};
}

Ordering::Ordered Ordering::Merged(NodeId first, NodeId second, std::uint32_t first_key_bit) {
  const RowNetwork network{RowNetwork::Kind::kMerger, graph_[first].rows + graph_[second].rows, graph_[first].rows};
  return Compared(network, Concat(first, second), first_key_bit);
}

std::uint64_t Ordering::CostOfOrdering(NodeId keys) const {
  const std::uint64_t rows = graph_[keys].rows;
  if (!CanRoute(keys)) return 2 * RowNetwork{RowNetwork::Kind::kSorter, rows}.Pairs();
  return MustVerify(keys) ? RowNetwork{RowNetwork::Kind::kPermuter, rows}.Pairs() + rows : 0;
}

std::vector<NodeId> Ordering::SortedPart(std::vector<NodeId> part) {
  if (CanRoute(part.back())) {
    const Ordered ordered = InOrder(part.back());
    for (NodeId& column : std::span(part).first(part.size() - 1)) column = Follow(ordered.moves, column);
    part.back() = ordered.rows;
    return part;
  }
  const std::vector<Type> types = graph_.TypesOf(part);
  const NodeId rows = graph_.Pack(part);
  const RowNetwork network{RowNetwork::Kind::kSorter, graph_[rows].rows};
  return graph_.Unpack(Compared(network, rows, graph_[rows].type.width - types.back().width).rows, types);
}

std::vector<NodeId> Ordering::Sorted(NodeId keys, const Rank& rank, const std::vector<NodeId>& columns) {
  const std::map<Owner, std::vector<RowRange>> parts = RowsByOwner(keys);
  // Only a party's own trusted sort is stable by itself. Elsewhere the row's number settles ties.
  const bool is_numbered = !columns.empty() && (!CanRoute(keys) || MustVerify(keys));
  const NodeId numbers = graph_.Iota(graph_[keys].rows);
  const Type number_type = NarrowTypeOf(graph_[numbers]);
  std::vector<NodeId> all;  // The columns, and then the ranks.
  for (const auto& [owner, ranges] : parts) {
    std::vector<NodeId> part;
    part.reserve(columns.size() + 1);
    for (const NodeId column : columns) {
      const Type type = NarrowTypeOf(graph_[column]);
      part.push_back(Narrowed(Gather(column, ranges), type));
    }
    part.push_back(rank(Gather(keys, ranges)));
    if (is_numbered) part.back() = graph_.Pack({Narrowed(Gather(numbers, ranges), number_type), part.back()});
    part = SortedPart(std::move(part));
    if (all.empty()) {
      all = std::move(part);
      continue;
    }
    const std::vector<Type> types = graph_.TypesOf(part);
    const std::array runs = {graph_.Pack(all), graph_.Pack(part)};
    all = graph_.Unpack(Merged(runs[0], runs[1], graph_[runs[0]].type.width - types.back().width).rows, types);
  }
  if (is_numbered)
    all.back() =
        graph_.Field(all.back(), number_type.width, Unsigned(graph_[all.back()].type.width - number_type.width));
  std::ranges::rotate(all, all.end() - 1);
  return all;
}

// The party that has the rows goes first, since its turn is then in the clear.
std::vector<NodeId> Ordering::Shuffled(const std::vector<NodeId>& columns) {
  if (own_rows_ == OwnRows::kInCircuit) throw TypeError("a circuit has no randomness, so it cannot shuffle");
  std::array owners = {Owner::kParty0, Owner::kParty1};
  if (graph_[columns[0]].owner == Owner::kParty1) std::swap(owners[0], owners[1]);
  std::vector<NodeId> shuffled;
  shuffled.reserve(columns.size());
  for (const NodeId column : columns) shuffled.push_back(Narrowed(column, NarrowTypeOf(graph_[column])));
  for (const Owner owner : owners) {
    const Moves moves = Route({}, owner, graph_[columns[0]].rows);
    for (NodeId& column : shuffled) column = Follow(moves, column);
  }
  return shuffled;
}

}  // namespace duet
