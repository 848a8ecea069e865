#include "engine/marks/own_tables.h"

#include <algorithm>
#include <set>
#include <span>

#include "engine/ir/clear_tables.h"
#include "engine/ir/interpreter.h"
#include "engine/ir/subgraph.h"
#include "engine/marks/checks.h"

namespace duet {
namespace {

bool IsOwnLookup(const GraphNode& node, std::optional<Party> party) {
  const auto* lookup = std::get_if<LookupAttribute>(&node.attribute);
  return lookup != nullptr && lookup->refused_by &&
         (!party || lookup->refused_by == Owner::kPublic || lookup->refused_by == OwnerOf(party));
}

std::vector<std::uint32_t> InputsOf(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<std::uint32_t> inputs;
  const Subgraph part = Cut(graph, roots, [](NodeId /*id*/) { return false; });
  for (const GraphNode& node : part.graph.nodes()) {
    if (node.op == Op::kInput) inputs.push_back(node.input());
  }
  return inputs;
}

// Values that overflow are compared as they wrap. The job marks them, where it uses them.
Values ColumnsOf(const Graph& graph, std::span<const NodeId> columns, const Values& inputs, const TableSearch& search) {
  constexpr std::uint64_t kHashTableBytesPerRow = 16;
  Subgraph part = Cut(graph, columns, [](NodeId /*id*/) { return false; });
  Computation table{.graph = std::move(part.graph)};
  for (const NodeId root : part.roots) table.AddOutput(root);
  const Computation plain = WithChecks(table, [](NodeId /*node*/, Mark /*mark*/) { return false; });
  // The columns are then held three times: as they are, one at a time, and side by side.
  search.reserve(InterpreterMemory(plain.graph, {.whole = plain.outputs}) + 3 * plain.OutputBytes() +
                 kHashTableBytesPerRow * graph[columns[0]].rows);
  return Evaluate(plain, inputs);
}

}  // namespace

bool HasOwnTables(const Graph& graph, std::optional<Party> party) {
  return std::ranges::any_of(graph.nodes(), [&](const GraphNode& node) { return IsOwnLookup(node, party); });
}

std::optional<RepeatedKey> FindRepeatedKey(const Computation& source, const Values& inputs, std::optional<Party> party,
                                           const TableSearch& search) {
  std::set<std::vector<NodeId>> seen;
  for (const GraphNode& node : source.graph.nodes()) {
    if (!IsOwnLookup(node, party) || (search.skips_marked && node.Get<LookupAttribute>().marks_repeats)) continue;
    const std::size_t keys = node.Get<LookupAttribute>().keys;
    const std::span table = std::span(node.operands).subspan(keys);
    const auto is_given = [&](std::uint32_t input) { return inputs.at(input).has_value(); };
    if (!seen.emplace(table.begin(), table.end()).second ||
        !std::ranges::all_of(InputsOf(source.graph, table), is_given))
      continue;

    const Values columns = ColumnsOf(source.graph, table, inputs, search);
    std::vector<SharedRows> rows;
    for (const std::optional<Column>& column : columns) rows.push_back(Shared(ClearRows::Borrowed(column.value())));
    const auto repeat = FindRepeatedRows(rows, keys);
    if (!repeat) continue;
    std::vector<std::uint32_t> key_inputs = InputsOf(source.graph, table.first(keys));
    std::erase_if(key_inputs, [&](std::uint32_t input) { return input >= source.signature.declared_inputs().size(); });
    return RepeatedKey{.line = node.line,
                       .first_row = repeat->first,
                       .second_row = repeat->second,
                       .key_inputs = std::move(key_inputs)};
  }
  return std::nullopt;
}

}  // namespace duet
