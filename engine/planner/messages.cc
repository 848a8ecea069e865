#include "engine/planner/messages.h"

#include <algorithm>
#include <utility>

#include "engine/operators/match.h"
#include "engine/sets/halved_match.h"

namespace duet {
namespace {

Type PackedTypeOf(const GraphNode& column) { return Unsigned(std::max(column.bits, 1U)); }

NodeId Packed(Graph& graph, std::span<const NodeId> columns) {
  std::vector<NodeId> parts;
  parts.reserve(columns.size());
  for (const NodeId column : columns) parts.push_back(graph.Field(column, 0, PackedTypeOf(graph[column])));
  return parts.size() == 1 ? parts[0] : graph.Pack(std::move(parts));
}

NodeId AsTypeOf(Graph& graph, NodeId bits, NodeId column) {
  const Type type = graph[column].type;
  return graph.Field(graph.Cast(bits, Unsigned(type.width)), 0, type);
}

// From the two parties' shares of the packed columns. With `keeps`, a row is zero unless that is true.
std::vector<NodeId> Unpacked(Graph& graph, std::span<const NodeId> shares, std::span<const NodeId> columns,
                             std::optional<NodeId> keeps = std::nullopt) {
  std::vector<NodeId> values;
  for (std::uint32_t first_bit = 0; const NodeId column : columns) {
    const Type type = PackedTypeOf(graph[column]);
    const NodeId one = graph.Field(shares[0], first_bit, type);
    NodeId bits = graph.Apply(Op::kXor, {one, graph.Field(shares[1], first_bit, type)});
    if (keeps) bits = graph.Apply(Op::kSelect, {*keeps, bits, graph.Constant(type, 0)});
    values.push_back(AsTypeOf(graph, bits, column));
    first_bit += type.width;
  }
  return values;
}

void AddResult(GraphNode& node, Type type, std::uint64_t rows, Owner owner) {
  node.results.push_back({.type = type, .bits = type.width, .rows = rows, .owner = owner});
}

void AddShares(GraphNode& node, std::uint32_t bits, std::uint64_t rows, Owner first) {
  for (const Owner owner : {first, OtherParty(first)}) AddResult(node, Unsigned(bits), rows, owner);
}

GraphNode OnSets(const Graph& graph, Op op, NodeId keys, NodeId table_keys, std::uint32_t statistical_bits) {
  return {.op = op,
          .owner = Owner::kJoint,
          .is_array = true,
          .rows = graph[keys].rows,
          .operands = {keys, table_keys},
          .attribute = SetAttribute{statistical_bits}};
}

// `operands` come before the column, and the first is the party's.
NodeId Alone(Graph& graph, Op op, std::vector<NodeId> operands, NodeId column) {
  const std::uint64_t rows = graph[operands.back()].rows;
  const Type type = graph[column].type;
  operands.push_back(graph.Copy(column, graph[operands[0]].owner));
  return graph.Append(
      {.op = op, .type = type, .bits = type.width, .is_array = true, .rows = rows, .operands = std::move(operands)});
}

}  // namespace

std::uint32_t PackedBits(const Graph& graph, std::span<const NodeId> columns) {
  std::uint32_t bits = 0;
  for (const NodeId column : columns) bits += PackedTypeOf(graph[column]).width;
  return bits;
}

std::vector<NodeId> MovedByOts(Graph& graph, GraphNode node, std::span<const NodeId> columns) {
  const Owner router = graph[node.operands[0]].owner;
  node.operands.push_back(graph.Copy(Packed(graph, columns), OtherParty(router)));
  node.owner = Owner::kJoint;
  node.is_array = true;
  AddShares(node, PackedBits(graph, columns), node.rows, router);
  return Unpacked(graph, graph.AppendWithResults(std::move(node)), columns);
}

MatchedBins Match(Graph& graph, NodeId keys, NodeId table_keys, std::span<const NodeId> payloads,
                  std::uint32_t statistical_bits) {
  const Owner querier = graph[keys].owner;
  const SetShape shape{.keys = graph[keys].rows,
                       .table_rows = graph[table_keys].rows,
                       .payload_bits = PackedBits(graph, payloads),
                       .statistical_bits = statistical_bits};
  GraphNode node = OnSets(graph, Op::kMatch, keys, table_keys, statistical_bits);
  AddResult(node, Unsigned(32), shape.keys, querier);
  AddResult(node, Unsigned(32), BinsOf(shape), querier);
  AddShares(node, HalvedTagBitsOf(shape), BinsOf(shape), querier);
  if (!payloads.empty()) {
    node.operands.push_back(graph.Copy(Packed(graph, payloads), OtherParty(querier)));
    AddShares(node, shape.payload_bits, BinsOf(shape), querier);
  }
  const std::vector<NodeId> results = graph.AppendWithResults(std::move(node));
  const NodeId found = graph.Apply(Op::kEqual, {results[kQuerierTags], results[kTableTags]});
  return {.order = results[kMatchOrder],
          .ends = results[kMatchEnds],
          .found = found,
          .payloads = Unpacked(graph, std::span(results).subspan(kQuerierPayloads), payloads, found)};
}

NodeId Intersect(Graph& graph, NodeId keys, NodeId table_keys, std::uint32_t statistical_bits) {
  GraphNode node = OnSets(graph, Op::kIntersect, keys, table_keys, statistical_bits);
  AddResult(node, kBool, node.rows, graph[keys].owner);
  return graph.AppendWithResults(std::move(node))[0];
}

NodeId TotalsByBin(Graph& graph, const MatchedBins& bins, NodeId column) {
  return Alone(graph, Op::kGroupTotals, {bins.order, bins.ends}, column);
}

NodeId FirstsByBin(Graph& graph, const MatchedBins& bins, NodeId column) {
  return AsTypeOf(graph, Alone(graph, Op::kGroupFirsts, {bins.order, bins.ends}, Packed(graph, {&column, 1})), column);
}

NodeId EndsOfGroups(Graph& graph, NodeId sorted_bins, std::uint64_t bins) {
  const NodeId copy = graph.Copy(sorted_bins, graph[sorted_bins].owner);
  return graph.Append(
      {.op = Op::kGroupEnds, .type = Unsigned(32), .bits = 32, .is_array = true, .rows = bins, .operands = {copy}});
}

NodeId TotalsByKey(Graph& graph, NodeId keys, NodeId column) {
  const Type type = graph[column].type;
  const std::uint64_t rows = graph[keys].rows;
  return graph.AppendWithResults({.op = Op::kKeyTotals,
                                  .is_array = true,
                                  .rows = rows,
                                  .operands = {keys, graph.Copy(column, graph[keys].owner)},
                                  .attribute = CombineAttribute{{Combination::kSum}},
                                  .results = {{type, type.width, rows}}})[0];
}

}  // namespace duet
