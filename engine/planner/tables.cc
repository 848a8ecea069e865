#include "engine/planner/tables.h"

#include <algorithm>
#include <map>

#include "engine/ir/ranks.h"
#include "engine/planner/lookup.h"
#include "engine/planner/ordering.h"
#include "engine/planner/steered_tables.h"

namespace duet {
namespace {

// Named by their places among the operands, from 1.
ColumnTable ColumnsFrom(const std::vector<NodeId>& operands, std::size_t first) {
  ColumnTable columns;
  for (std::size_t i = first; i < operands.size(); ++i) columns.Add(fmt::format("column {}", i + 1), operands[i]);
  return columns;
}

ColumnTable SortedColumns(Ordering& ordering, const std::vector<NodeId>& operands, std::span<const RowRange> wanted) {
  Graph& graph = ordering.graph();
  const NodeId keys = operands[0];
  const Type type = graph[keys].type;
  if (type.is_float()) {
    // A float cannot be had back from its rank, so it travels beside it.
    const ColumnTable columns = ColumnsFrom(operands, 0);
    return ordering.Sorted(keys, [&](NodeId key) { return RankOfFloat(graph, key); }, columns, wanted).Like(columns);
  }
  const Type bits = NarrowTypeOf(graph[keys]);
  const NodeId sign = graph.Constant(bits, type.is_signed() ? mpz_class(1) << (type.width - 1) : mpz_class(0));
  const auto flipped = [&](NodeId key) { return graph.Apply(Op::kXor, {graph.Field(key, 0, bits), sign}); };
  const ColumnTable columns = ColumnsFrom(operands, 1);
  const ColumnTable sorted = ordering.Sorted(keys, flipped, columns, wanted);
  return ColumnTable(kKeyColumn, flipped(sorted[kKeyColumn])).Add(sorted.Like(columns));
}

// A node for each of the results. A sort's have only the rows that are `wanted`, if any are.
std::vector<NodeId> Expanded(Ordering& ordering, const GraphNode& node, const std::vector<NodeId>& operands,
                             std::uint32_t key_bits, std::span<const RowRange> wanted) {
  Graph& graph = ordering.graph();
  const auto look_up = [&](std::size_t keys) {
    const auto table = operands.begin() + static_cast<std::ptrdiff_t>(keys);
    return ExpandLookup(ordering, {.keys = {operands.begin(), table},
                                   .table_keys = {table, table + static_cast<std::ptrdiff_t>(keys)},
                                   .columns = ColumnsFrom(operands, 2 * keys),
                                   .text_bits = key_bits,
                                   .attribute = node.Get<LookupAttribute>()});
  };
  const ColumnTable table = node.op == Op::kLookup ? look_up(node.Get<LookupAttribute>().keys)
                            : node.op == Op::kSort ? SortedColumns(ordering, operands, wanted)
                                                   : ordering.Shuffled(ColumnsFrom(operands, 0));
  std::vector<NodeId> results;
  results.reserve(node.results.size());
  // Each column has been unsigned, and no wider than it had to be.
  for (const NodeResult& result : node.results)
    results.push_back(
        graph.Field(graph.Cast(table.columns()[results.size()], Unsigned(result.type.width)), 0, result.type));
  return results;
}

// No output leaves unless every check has passed. A check reads only the values of the party whose order it checks.
void AddVerdict(const std::vector<NodeId>& checks, Computation& computation) {
  Graph& graph = computation.graph;
  NodeId verdict = checks[0];
  for (const NodeId check : std::span(checks).subspan(1)) verdict = graph.Apply(Op::kAnd, {verdict, check});
  for (NodeId& output : computation.outputs) {
    const NodeId value = graph[output].operands[0];
    output =
        graph.Copy(graph.Apply(Op::kSelect, {verdict, value, graph.Constant(graph[value].type, 0)}), Owner::kJoint);
  }
  computation.AddOutput(verdict);
  computation.has_verdict = true;
}

// By lookup, for those that cut their keys.
std::map<NodeId, std::uint32_t> KeyBitsOfLookups(const Computation& computation, const std::vector<bool>& live) {
  const Graph& graph = computation.graph;
  std::map<NodeId, std::uint32_t> key_bits;
  mpz_class all_rows;
  std::uint64_t matches = 0;
  for (NodeId id = 0; id < live.size(); ++id) {
    if (live[id] && std::holds_alternative<SetAttribute>(graph[id].attribute)) ++matches;
    const std::uint64_t rows = live[id] && graph[id].op == Op::kLookup ? RowsWithCutKeys(graph, graph[id]) : 0;
    if (rows > 0) key_bits[id] = 0;
    all_rows += rows;
  }
  // Each match has taken a lookup's equal part of the chance of an error.
  for (auto& [id, bits] : key_bits) {
    const std::uint64_t parts = computation.shape.parts * (1 + DivideRoundingUp(matches, key_bits.size()));
    bits = CutKeyBits(graph, graph[id], all_rows * parts);
  }
  return key_bits;
}

// The text key is not known until the job starts, and circuits outlive the job, so a literal becomes an input. Zero,
// which stands for no text, is the same under every key.
GraphNode UnderTextKey(GraphNode text, Computation& computation, std::uint32_t first_literal) {
  if (text.op == Op::kConstant && text.number() == 0) return text;
  text.bits = text.type.width;
  if (text.op != Op::kConstant) return text;
  const auto index = static_cast<std::uint32_t>(first_literal + computation.literals.size());
  Column& literal = computation.literals.emplace_back(text.type, Format{}, false, 1);
  mpz_export(literal.bytes().data(), nullptr, -1, 1, 0, 0, text.number().get_mpz_t());
  return {.op = Op::kInput, .type = text.type, .bits = text.bits, .attribute = InputAttribute{index}};
}

// A view of a sort's results finds its rows among the few that those have.
GraphNode AmongRowsRead(GraphNode node, const Graph& graph, const std::map<NodeId, std::vector<RowRange>>& rows_read) {
  if (node.op != Op::kView) return node;
  for (ViewPiece& piece : std::get<ViewAttribute>(node.attribute).pieces) {
    const GraphNode& shown = graph[piece.node];
    if (shown.op == Op::kResult && rows_read.contains(shown.operands[0]))
      piece.first = PlaceAmong(rows_read.at(shown.operands[0]), piece.first);
  }
  return node;
}

}  // namespace

Computation ExpandTables(const Computation& computation, OwnRows own_rows) {
  Computation expanded = computation.WithoutGraph();
  Ordering ordering(expanded.graph, own_rows);
  const std::vector<bool> live = Ancestors(computation.graph, computation.outputs);
  std::map<NodeId, std::uint32_t> key_bits;
  // The texts that come out of an index are under no job's text key.
  if ((own_rows == OwnRows::kTrusted || own_rows == OwnRows::kPermutedByOts) && !computation.shape.indexer)
    key_bits = KeyBitsOfLookups(computation, live);
  expanded.keys_texts = !key_bits.empty();
  const std::size_t first_literal = computation.signature.inputs.size() + computation.signature.outputs.size();
  const std::map<NodeId, std::vector<RowRange>> rows_read = RowsReadOfSorts(computation.graph, live);
  const std::vector<Bounds> bounds = BoundsOfValues(computation.graph);
  std::map<NodeId, std::vector<NodeId>> results;
  Rebuild(computation, expanded, [&](NodeId id, std::span<const NodeId> places) {
    const GraphNode& node = computation.graph[id];
    if (node.op == Op::kResult && results.contains(node.operands[0]))
      return results.at(node.operands[0]).at(node.Get<ResultAttribute>().index);
    if (!IsOnTables(node.op)) {
      const bool is_keyed = expanded.keys_texts && node.type.is_text();
      const GraphNode moved = AmongRowsRead(node, computation.graph, rows_read);
      return expanded.graph.Adopt(is_keyed ? UnderTextKey(moved, expanded, first_literal) : moved, places);
    }
    expanded.graph.NoteStatement(node.statement);
    std::vector<NodeId> operands = node.operands;
    for (NodeId& operand : operands) operand = places[operand];
    if (IsSteeredTable(node.op)) return (results[id] = ExpandSteeredTable(ordering, node, operands, bounds))[0];
    const auto wanted = rows_read.contains(id) ? std::span(rows_read.at(id)) : std::span<const RowRange>();
    return (results[id] = Expanded(ordering, node, operands, key_bits.contains(id) ? key_bits.at(id) : kMaxIntegerBits,
                                   wanted))[0];
  });
  if (!ordering.checks().empty()) AddVerdict(ordering.checks(), expanded);
  return expanded;
}

}  // namespace duet
