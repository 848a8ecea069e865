#include "engine/planner/tables.h"

#include <algorithm>
#include <map>

#include "engine/planner/lookup.h"
#include "engine/planner/ordering.h"
#include "engine/ir/wraps.h"

namespace duet {
namespace {

// An unsigned value in the same order. The two zeros are equal, and NaNs come last.
NodeId RankOfFloat(Graph& graph, NodeId key) {
  const Type type = graph[key].type;
  const mpz_class top = mpz_class(1) << (type.width - 1);
  const Type bits = Unsigned(type.width);
  const NodeId as_bits = graph.Pack({key});
  const NodeId rank = graph.Apply(
      Op::kSelect, {graph.Apply(Op::kLess, {key, graph.Constant(type, 0)}), graph.Apply(Op::kNot, {as_bits}),
                    graph.Apply(Op::kOr, {as_bits, graph.Constant(bits, top)})});
  return graph.Apply(Op::kSelect, {graph.Apply(Op::kEqual, {key, key}), rank, graph.Constant(bits, -1)});
}

std::vector<NodeId> SortedColumns(Ordering& ordering, const std::vector<NodeId>& columns) {
  Graph& graph = ordering.graph();
  const Type type = graph[columns[0]].type;
  if (type.is_float()) {
    // A float cannot be had back from its rank, so it travels beside it.
    const std::vector<NodeId> sorted =
        ordering.Sorted(columns[0], [&](NodeId key) { return RankOfFloat(graph, key); }, columns);
    return {sorted.begin() + 1, sorted.end()};
  }
  const Type bits = NarrowTypeOf(graph[columns[0]]);
  const NodeId sign = graph.Constant(bits, type.is_signed() ? mpz_class(1) << (type.width - 1) : mpz_class(0));
  const auto flipped = [&](NodeId key) { return graph.Apply(Op::kXor, {graph.Field(key, 0, bits), sign}); };
  std::vector<NodeId> sorted = ordering.Sorted(columns[0], flipped, {columns.begin() + 1, columns.end()});
  sorted[0] = flipped(sorted[0]);
  return sorted;
}

NodeId Expanded(Ordering& ordering, const GraphNode& node, const std::vector<NodeId>& operands,
                std::uint32_t key_bits) {
  Graph& graph = ordering.graph();
  std::vector<NodeId> results = node.op == Op::kLookup ? ExpandLookup(ordering, operands, key_bits)
                                : node.op == Op::kSort ? SortedColumns(ordering, operands)
                                                       : ordering.Shuffled(operands);
  // Each has been unsigned, and no wider than it had to be.
  for (std::size_t i = node.op == Op::kLookup ? 1 : 0; i < results.size(); ++i)
    results[i] = graph.Cast(results[i], Unsigned(graph[operands[i + (node.op == Op::kLookup ? 1 : 0)]].type.width));
  return graph.Pack(results);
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
  for (NodeId id = 0; id < live.size(); ++id) {
    const std::uint64_t rows = live[id] && graph[id].op == Op::kLookup ? RowsWithCutKeys(graph, graph[id]) : 0;
    if (rows > 0) key_bits[id] = 0;
    all_rows += rows;
  }
  for (auto& [id, bits] : key_bits) bits = CutKeyBits(graph, graph[id], all_rows * computation.shape.parts);
  return key_bits;
}

// The text key is not known until the job starts, and circuits outlive the job, so a literal becomes an input. Zero,
// which stands for no text, is the same under every key.
GraphNode UnderTextKey(GraphNode text, Computation& computation, std::uint32_t first_literal) {
  if (text.op == Op::kConstant && text.number == 0) return text;
  text.bits = text.type.width;
  if (text.op != Op::kConstant) return text;
  const auto index = static_cast<std::uint32_t>(first_literal + computation.literals.size());
  Column& literal = computation.literals.emplace_back(text.type, Format{}, false, 1);
  mpz_export(literal.bytes().data(), nullptr, -1, 1, 0, 0, text.number.get_mpz_t());
  return {.op = Op::kInput, .type = text.type, .bits = text.bits, .detail = index};
}

}  // namespace

bool HasTables(const Computation& computation) {
  return std::ranges::any_of(computation.graph.nodes(), IsOnTables, &GraphNode::op);
}

std::set<std::uint32_t> TextKeyInputs(const Graph& graph) {
  std::set<std::uint32_t> inputs;
  std::vector<bool> is_key(graph.nodes().size());
  for (auto id = static_cast<NodeId>(is_key.size()); id-- > 0;) {
    const GraphNode& node = graph[id];
    if (node.op == Op::kLookup) is_key[node.operands[0]] = is_key[node.operands[1]] = true;
    if (!is_key[id] || !node.type.is_text()) continue;
    if (node.op == Op::kInput) inputs.insert(node.detail);
    for (const NodeId operand : node.operands) is_key[operand] = true;
    for (const ViewPiece& piece : node.pieces) is_key[piece.node] = true;
  }
  return inputs;
}

Computation ExpandTables(const Computation& computation, OwnRows own_rows) {
  Computation expanded{computation.signature, computation.shape};
  Ordering ordering(expanded.graph, own_rows);
  const std::vector<bool> live = Ancestors(computation.graph, computation.outputs);
  std::map<NodeId, std::uint32_t> key_bits;
  if (own_rows == OwnRows::kTrusted) key_bits = KeyBitsOfLookups(computation, live);
  expanded.keys_texts = !key_bits.empty();
  const std::size_t first_literal = computation.signature.inputs.size() + computation.signature.outputs.size();
  std::vector<NodeId> places(live.size());
  for (NodeId id = 0; id < live.size(); ++id) {
    const GraphNode& node = computation.graph[id];
    if (!live[id]) continue;
    if (!IsOnTables(node.op)) {
      const bool is_keyed = expanded.keys_texts && node.type.is_text();
      places[id] = expanded.graph.Adopt(is_keyed ? UnderTextKey(node, expanded, first_literal) : node, places);
      continue;
    }
    std::vector<NodeId> operands = node.operands;
    for (NodeId& operand : operands) operand = places[operand];
    places[id] = Expanded(ordering, node, operands, key_bits.contains(id) ? key_bits.at(id) : kMaxIntegerBits);
  }
  for (const NodeId output : computation.outputs) expanded.outputs.push_back(places[output]);
  if (!ordering.checks().empty()) AddVerdict(ordering.checks(), expanded);
  return expanded;
}

}  // namespace duet
