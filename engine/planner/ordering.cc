#include "engine/planner/ordering.h"

#include <utility>

#include "engine/ir/network_nodes.h"
#include "engine/planner/few_rows.h"
#include "engine/planner/messages.h"

namespace duet {
namespace {

// One spelling for all the ways in which callers retype a key, so that equal keys are seen to be equal.
NodeId PlainKey(Graph& graph, NodeId key) {
  const Type type = graph[key].type;
  const auto keeps_bits = [&](const GraphNode& node) {
    if (node.op == Op::kXor)
      return graph[node.operands[1]].op == Op::kConstant && graph[node.operands[1]].number() == 0;
    if (node.op == Op::kField) return node.Get<FieldAttribute>().first_bit == 0;
    return node.op == Op::kPack && node.operands.size() == 1;
  };
  while (keeps_bits(graph[key]) && graph[graph[key].operands[0]].type.width >= type.width) key = graph[key].operands[0];
  return graph.Field(key, 0, type);
}

}  // namespace

NodeId Ordering::Gather(NodeId array, std::span<const RowRange> ranges) {
  std::vector<ViewPiece> pieces;
  for (const auto& [first, count] : ranges)
    std::ranges::copy(graph_.Pieces(array, first, count), std::back_inserter(pieces));
  return graph_.Array(graph_[array].type, pieces);
}

ColumnTable Ordering::Gather(const ColumnTable& rows, std::span<const RowRange> ranges) {
  return rows.Map([&](NodeId column) { return Gather(column, ranges); });
}

ColumnTable Ordering::Concat(const ColumnTable& first, const ColumnTable& second) {
  std::size_t place = 0;
  return first.Map([&](NodeId column) { return graph_.Concat(column, second.columns()[place++]); });
}

Owner Ordering::OwnerOfAll(const ColumnTable& rows) const {
  Owner owner = Owner::kPublic;
  for (const NodeId column : rows.columns()) owner = owner | graph_[column].owner;
  return owner;
}

std::array<ColumnTable, 2> Ordering::SplitAt(Owner mover, const ColumnTable& rows) const {
  std::array<ColumnTable, 2> parts;
  for (std::size_t i = 0; i < rows.size(); ++i)
    parts.at(IsDoneAlone(graph_[rows.columns()[i]].owner | mover) ? 0 : 1).Add(rows.names()[i], rows.columns()[i]);
  return parts;
}

std::map<Owner, std::vector<RowRange>> Ordering::RowsByOwner(NodeId array) {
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
  return AddNetwork(graph_, op, {.network = network, .columns = rows.names(), .keys = keys}, rows.columns(), swaps);
}

Ordering::Ordered Ordering::Compared(const RowNetwork& network, const ColumnTable& rows, std::size_t keys) {
  if (network.rows < 2) return {rows};
  const std::vector<NodeId> results = RunNetwork(Op::kCompareRows, network, rows, keys);
  return {rows.With(results), {.network = network, .swaps = results.back()}};
}

// The swaps are copied once, and all else reads the copy, so a party cannot give different ones for different columns.
Ordering::Moves Ordering::Route(std::vector<NodeId> keys, Owner owner, std::uint64_t rows) {
  if (rows < 2) return {};
  const RowNetwork network{RowNetwork::Kind::kPermuter, rows};
  for (NodeId& key : keys) key = graph_.Copy(key, owner);
  const NodeId order = graph_.Append({.op = Op::kOrder,
                                      .type = Unsigned(64),
                                      .bits = 64,
                                      .owner = owner,
                                      .is_array = true,
                                      .rows = rows,
                                      .operands = std::move(keys)});
  const NodeId swaps = graph_.Append({.op = Op::kRoute,
                                      .type = kBool,
                                      .bits = 1,
                                      .owner = owner,
                                      .is_array = true,
                                      .rows = network.Pairs(),
                                      .operands = {order},
                                      .attribute = NetworkAttribute{network}});
  return {.network = network, .swaps = graph_.Copy(swaps, owner), .order = order};
}

NodeId Ordering::MovedAlone(const Moves& moves, NodeId column) {
  const Type type = graph_[column].type;
  const NodeId copy = graph_.Copy(column, graph_[column].owner | graph_[moves.order.value()].owner);
  return graph_.Append({.op = moves.network.backward ? Op::kMoveBack : Op::kMove,
                        .type = type,
                        .bits = type.width,
                        .is_array = true,
                        .rows = moves.network.rows,
                        .operands = {*moves.order, copy}});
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
    if (moves.order && IsDoneAlone(owner)) {
      moved.Add(columns.Map([&](NodeId column) { return MovedAlone(moves, column); }));
      continue;
    }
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
  return rows.With(RunNetwork(Op::kCarryRows, {RowNetwork::Kind::kScanner, RowsOf(rows)}, rows));
}

Ordering::Ordered Ordering::InOrder(ColumnTable rows, std::size_t keys) {
  if (MustVerify(rows.columns().back())) {
    std::vector<NodeId> columns = rows.columns();
    columns.back() = PlainKey(graph_, columns.back());
    rows = rows.With(columns);
  }
  const NodeId key = KeyOf(rows, keys);
  const std::uint64_t count = graph_[key].rows;
  if (!CanRoute(key) || count < 2) return Compared({RowNetwork::Kind::kSorter, count}, rows, keys);
  const Moves moves = Route({key}, graph_[key].owner, count);
  if (!MustVerify(key)) return {Follow(moves, rows), moves};

  // The deciding columns move by themselves, so that all who sort by them share that network and its check.
  std::array<ColumnTable, 2> parts;
  for (std::size_t i = 0; i < rows.size(); ++i)
    parts.at(i + keys < rows.size() ? 0 : 1).Add(rows.names()[i], rows.columns()[i]);
  const ColumnTable deciding = Follow(moves, parts[1]);
  const auto keys_from = [&](std::uint64_t first) {
    return KeyOf(deciding.Map([&](NodeId column) { return graph_.Slice(column, first, count - 1); }), keys);
  };
  const NodeId falls = graph_.Apply(Op::kLess, {keys_from(1), keys_from(0)});
  checks_.push_back(graph_.Apply(Op::kNot, {graph_.Reduce(Op::kAny, falls)}));
  return {Follow(moves, parts[0]).Add(deciding), moves};
}

Ordering::Ordered Ordering::Merged(const ColumnTable& first, const ColumnTable& second, std::size_t keys) {
  const ColumnTable both = Concat(first, second);
  if (IsDoneAlone(OwnerOfAll(both))) return InOrder(both, keys);
  return Compared({RowNetwork::Kind::kMerger, RowsOf(both), RowsOf(first)}, both, keys);
}

ColumnTable Ordering::Searched(std::array<ColumnTable, 2> tables, std::size_t keys, RowRange wanted) {
  const HalvingSearch search({RowsOf(tables[0]), RowsOf(tables[1])}, wanted);
  for (const std::size_t side : {0, 1}) tables.at(side) = Gather(tables.at(side), {&search.candidates.at(side), 1});
  for (const HalvingSearch::Step& step : search.steps) {
    const auto probed = [&](std::size_t side) {
      return KeyOf(tables.at(side).Map([&](NodeId column) { return graph_.Row(column, step.probes.at(side)); }), keys);
    };
    const NodeId second = probed(1);
    const NodeId second_is_less = graph_.Apply(Op::kLess, {second, probed(0)});
    for (const std::size_t side : {0, 1}) {
      const std::uint64_t left = RowsOf(tables.at(side)) - step.dropped;
      tables.at(side) = tables.at(side).Map([&](NodeId column) {
        const std::array ends = {graph_.Slice(column, 0, left), graph_.Slice(column, step.dropped, left)};
        return graph_.Apply(Op::kSelect, {second_is_less, ends.at(side), ends.at(1 - side)});
      });
    }
  }
  return Gather(Merged(tables[0], tables[1], keys).rows, {&search.among_left, 1});
}

std::uint64_t Ordering::CostOfOrdering(NodeId keys) const {
  const std::uint64_t rows = graph_[keys].rows;
  if (!CanRoute(keys)) return 2 * RowNetwork{RowNetwork::Kind::kSorter, rows}.Pairs();
  return MustVerify(keys) ? RowNetwork{RowNetwork::Kind::kPermuter, rows}.Pairs() + rows : 0;
}

ColumnTable Ordering::Sorted(NodeId keys, const Rank& rank, const ColumnTable& columns,
                             std::span<const RowRange> wanted) {
  // Only a party's own trusted sort is stable by itself. Elsewhere the row's number settles ties.
  const bool is_numbered = columns.size() > 0 && (!CanRoute(keys) || MustVerify(keys));
  const std::size_t deciding = is_numbered ? 2 : 1;
  ColumnTable carried = columns;
  if (is_numbered) carried.Add("row", graph_.Iota(graph_[keys].rows));
  std::vector<ColumnTable> parts;
  const std::map<Owner, std::vector<RowRange>> by_owner = RowsByOwner(keys);
  for (const auto& [owner, ranges] : by_owner) {
    ColumnTable part = carried.Map([&](NodeId column) {
      const Type type = NarrowTypeOf(graph_[column]);
      return graph_.Field(Gather(column, ranges), 0, type);
    });
    part.Add(kKeyColumn, rank(Gather(keys, ranges)));
    if (by_owner.size() == 1 && !wanted.empty()) return SomeInOrder(*this, part, deciding, wanted);
    // No more of a part's rows can come before the last that is wanted.
    const RowRange leading{
        0, wanted.empty() ? RowsOf(part) : std::min(RowsOf(part), wanted.back().first + wanted.back().count)};
    parts.push_back(SomeInOrder(*this, part, deciding, {&leading, 1}));
  }
  ColumnTable all = parts[0];
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (i + 1 == parts.size() && !wanted.empty() && SearchesAreCheaper({RowsOf(all), RowsOf(parts[i])}, wanted)) {
      ColumnTable found = Searched({all, parts[i]}, deciding, wanted[0]);
      for (const RowRange& range : wanted.subspan(1)) found = Concat(found, Searched({all, parts[i]}, deciding, range));
      return found;
    }
    all = Merged(all, parts[i], deciding).rows;
  }
  return wanted.empty() ? all : Gather(all, wanted);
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
