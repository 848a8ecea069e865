#include "engine/planner/ordering.h"

#include <utility>

#include "engine/planner/messages.h"

namespace duet {

NodeId Ordering::Gather(NodeId array, const std::vector<RowRange>& ranges) {
  std::vector<ViewPiece> pieces;
  for (const auto& [first, count] : ranges)
    std::ranges::copy(graph_.Pieces(array, first, count), std::back_inserter(pieces));
  return graph_.Array(graph_[array].type, pieces);
}

std::map<Owner, std::vector<Ordering::RowRange>> Ordering::RowsByOwner(NodeId array) {
  const GraphNode& node = graph_[array];
  if (node.op != Op::kView || node.owner != Owner::kJoint) return {{node.owner, {{0, node.rows}}}};
  std::map<Owner, std::vector<RowRange>> ranges;
  for (const ViewPiece& piece : node.pieces()) ranges[graph_[piece.node].owner].push_back({piece.start, piece.count});
  return ranges;
}

NodeId Ordering::KeyOf(const ColumnTable& rows, std::size_t keys) {
  const std::vector<NodeId>& columns = rows.columns();
  return keys == 1 ? columns.back() : graph_.Pack({columns.end() - static_cast<std::ptrdiff_t>(keys), columns.end()});
}

std::vector<NodeId> Ordering::RunNetwork(Op op, const RowNetwork& network, const ColumnTable& rows, std::size_t keys,
                                         std::optional<NodeId> swaps) {
  Owner owner = swaps ? graph_[*swaps].owner : Owner::kPublic;
  for (const NodeId column : rows.columns()) owner = owner | graph_[column].owner;
  GraphNode node{.op = op,
                 .is_array = true,
                 .rows = network.rows,
                 .operands = rows.Map([&](NodeId column) { return graph_.Copy(column, owner); }).columns(),
                 .attribute = NetworkAttribute{.network = network, .columns = rows.names(), .keys = keys}};
  for (const NodeId copy : node.operands) node.results.push_back({graph_[copy].type, graph_[copy].bits, network.rows});
  if (swaps) node.operands.push_back(*swaps);
  // More swaps than an array can hold matter only if they are followed, and Follow refuses them.
  if (op == Op::kCompareRows) node.results.push_back({kBool, 1, std::min(network.Pairs(), kMaxRows)});
  return graph_.AppendWithResults(std::move(node));
}

Ordering::Ordered Ordering::Compared(const RowNetwork& network, const ColumnTable& rows, std::size_t keys) {
  if (network.rows < 2) return {rows};
  const std::vector<NodeId> results = RunNetwork(Op::kCompareRows, network, rows, keys);
  return {rows.With(results), {network, results.back()}};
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
                                      .attribute = NetworkAttribute{network}});
  return {network, graph_.Copy(swaps, owner)};
}

// A column that the swaps' owner knows is moved in the clear.
ColumnTable Ordering::Follow(const Moves& moves, const ColumnTable& rows) {
  if (!moves.swaps) return rows;
  if (graph_[*moves.swaps].rows != moves.network.Pairs())
    throw TooLarge("{} keys that neither party has alone are too many to look up; split the job", moves.network.rows);
  const Owner router = graph_[*moves.swaps].owner;
  std::map<Owner, ColumnTable> by_owner;
  for (std::size_t i = 0; i < rows.size(); ++i)
    by_owner[graph_[rows.columns()[i]].owner | router].Add(rows.names()[i], rows.columns()[i]);
  ColumnTable moved;
  for (const auto& [owner, columns] : by_owner) {
    if (owner == Owner::kJoint && IsOneParty(router) && moves.network.kind == RowNetwork::Kind::kPermuter &&
        own_rows_ == OwnRows::kPermutedByOts) {
      const NodeId route = graph_[*moves.swaps].operands[0];
      moved.Add(columns.With(MovedByOts(graph_,
                                        {.op = Op::kPermute,
                                         .rows = moves.network.rows,
                                         .operands = {route},
                                         .attribute = NetworkAttribute{moves.network}},
                                        columns.columns())));
      continue;
    }
    const auto [swaps, is_new] = handed_over_.try_emplace({*moves.swaps, owner}, *moves.swaps);
    if (is_new && owner != router) swaps->second = graph_.Copy(*moves.swaps, owner);
    moved.Add(columns.With(RunNetwork(Op::kSwitchRows, moves.network, columns, 0, swaps->second)));
  }
  return moved.Like(rows);
}

ColumnTable Ordering::Undo(Moves moves, const ColumnTable& rows) {
  moves.network.backward = true;
  return Follow(moves, rows);
}

ColumnTable Ordering::CarryDown(const ColumnTable& rows) {
  return rows.With(RunNetwork(Op::kCarryRows, {RowNetwork::Kind::kScanner, graph_[rows.columns()[0]].rows}, rows));
}

Ordering::Ordered Ordering::InOrder(const ColumnTable& rows, std::size_t keys) {
  const NodeId key = KeyOf(rows, keys);
  const std::uint64_t count = graph_[key].rows;
  if (!CanRoute(key) || count < 2) return Compared({RowNetwork::Kind::kSorter, count}, rows, keys);
  const Moves moves = Route({key}, graph_[key].owner, count);
  ColumnTable sorted = Follow(moves, rows);
  if (MustVerify(key)) {
    const auto keys_from = [&](std::uint64_t first) {
      return KeyOf(sorted.Map([&](NodeId column) { return graph_.Slice(column, first, count - 1); }), keys);
    };
    const NodeId falls = graph_.Apply(Op::kLess, {keys_from(1), keys_from(0)});
    checks_.push_back(graph_.Apply(Op::kNot, {graph_.Reduce(Op::kAny, falls)}));
  }
  return {std::move(sorted), moves};
}

Ordering::Ordered Ordering::Merged(const ColumnTable& first, const ColumnTable& second, std::size_t keys) {
  const std::uint64_t split = graph_[first.columns()[0]].rows;
  const RowNetwork network{RowNetwork::Kind::kMerger, split + graph_[second.columns()[0]].rows, split};
  std::size_t place = 0;
  return Compared(network, first.Map([&](NodeId column) { return graph_.Concat(column, second.columns()[place++]); }),
                  keys);
}

std::uint64_t Ordering::CostOfOrdering(NodeId keys) const {
  const std::uint64_t rows = graph_[keys].rows;
  if (!CanRoute(keys)) return 2 * RowNetwork{RowNetwork::Kind::kSorter, rows}.Pairs();
  return MustVerify(keys) ? RowNetwork{RowNetwork::Kind::kPermuter, rows}.Pairs() + rows : 0;
}

ColumnTable Ordering::Sorted(NodeId keys, const Rank& rank, const ColumnTable& columns) {
  // Only a party's own trusted sort is stable by itself. Elsewhere the row's number settles ties.
  const bool is_numbered = columns.size() > 0 && (!CanRoute(keys) || MustVerify(keys));
  const std::size_t deciding = is_numbered ? 2 : 1;
  ColumnTable carried = columns;
  if (is_numbered) carried.Add("row", graph_.Iota(graph_[keys].rows));
  std::optional<ColumnTable> all;
  for (const auto& [owner, ranges] : RowsByOwner(keys)) {
    ColumnTable part = carried.Map([&](NodeId column) {
      const Type type = NarrowTypeOf(graph_[column]);
      return graph_.Field(Gather(column, ranges), 0, type);
    });
    part = InOrder(part.Add(kKeyColumn, rank(Gather(keys, ranges))), deciding).rows;
    all = all ? Merged(*all, part, deciding).rows : part;
  }
  return all.value();
}

// The party that has the rows goes first, since its turn is then in the clear.
ColumnTable Ordering::Shuffled(const ColumnTable& columns) {
  if (own_rows_ == OwnRows::kInCircuit) throw TypeError("a circuit has no randomness, so it cannot shuffle");
  const NodeId first = columns.columns()[0];
  std::array owners = {Owner::kParty0, Owner::kParty1};
  if (graph_[first].owner == Owner::kParty1) std::swap(owners[0], owners[1]);
  ColumnTable shuffled = columns.Map([&](NodeId column) { return Narrowed(column); });
  for (const Owner owner : owners) shuffled = Follow(Route({}, owner, graph_[first].rows), shuffled);
  return shuffled;
}

}  // namespace duet
