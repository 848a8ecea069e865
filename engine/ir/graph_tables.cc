// A graph's operations on tables, whose meanings clear_tables.h and clear_runs.h give.
//
// A node belongs to the owners of all its operands. So that a party's own columns stay its own, an operation becomes a
// node for each owner of its results. The planner shares the work on the keys among them.
#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "engine/ir/graph.h"
#include "engine/ir/network_nodes.h"

namespace duet {
namespace {

// The result that has some of a column's rows, or with `more_bits`, sums of them.
NodeResult ResultLike(const GraphNode& column, std::uint64_t rows, std::uint32_t more_bits = 0) {
  const Type type = column.type;
  return {type, type.is_integral() ? std::min(column.bits + more_bits, type.width) : type.width, rows};
}

// `rows` are all that it works on.
std::vector<NodeId> AddOnTables(Graph& graph, GraphNode node, std::uint64_t rows) {
  if (rows > kMaxTableRows)
    throw TooLarge("this works on {} rows in all, more than the limit of {}; split the job", rows, kMaxTableRows);
  std::uint64_t width = 0;
  for (const NodeResult& result : node.results) width += result.type.width;
  if (width > kMaxIntegerBits)
    throw TooLarge("these columns have {} bits in a row, more than the limit of {}", width, kMaxIntegerBits);
  node.is_array = graph[node.operands[0]].is_array;
  node.rows = node.results.back().rows;
  return graph.AppendWithResults(std::move(node));
}

// Calls `add(places of some columns)` for each owner of the results, the owner of the keys first. It returns a node's
// results, which end with one for each of those columns. Any before those are taken from the first call.
std::vector<NodeId> ForEachOwner(const Graph& graph, Owner of_keys, const std::vector<NodeId>& columns,
                                 const auto& add) {
  std::map<Owner, std::vector<std::size_t>> by_owner = {{of_keys, {}}};
  for (std::size_t i = 0; i < columns.size(); ++i) by_owner[of_keys | graph[columns[i]].owner].push_back(i);
  std::vector<NodeId> all;
  for (const auto& [owner, places] : by_owner) {
    const std::vector<NodeId> results = add(places);
    const std::size_t leading = results.size() - places.size();
    if (owner == of_keys) {
      all = results;
      all.resize(leading + columns.size());
    }
    for (std::size_t i = 0; i < places.size(); ++i) all[leading + places[i]] = results[leading + i];
  }
  return all;
}

std::vector<NodeId> WithColumnsAt(std::vector<NodeId> operands, const std::vector<NodeId>& columns,
                                  const std::vector<std::size_t>& places) {
  for (const std::size_t place : places) operands.push_back(columns[place]);
  return operands;
}

// Returns their rows.
std::uint64_t CheckColumns(const Graph& graph, NodeId first, const std::vector<NodeId>& columns) {
  const auto fits = [&](NodeId id) { return graph[id].is_array && graph[id].rows == graph[first].rows; };
  if (!fits(first) || !std::ranges::all_of(columns, fits))
    throw InternalError("the columns of a table are not arrays of one length");
  return graph[first].rows;
}

void CheckSteering(bool fits, Op op) {
  if (!fits) throw InternalError("the first operand of {} has the wrong type", InfoOf(op).name);
}

bool IsUnsigned(Type type) { return type.is_integral() && !type.is_signed(); }

std::vector<NodeId> ZerosLike(Graph& graph, std::vector<NodeId> columns, std::uint64_t rows) {
  for (NodeId& column : columns) column = graph.Fill(rows, graph.Constant(graph[column].type, 0));
  return columns;
}

// The order of a sum of floats decides its rounding. So the graph spells that sum out, and every way of running it
// agrees.
NodeId SumOfFloats(Graph& graph, Op op, NodeId first, NodeId column) {
  if (op == Op::kScanRuns) return RunScanner(graph, first).Run({{column, Combination::kSum}})[0];
  const std::uint64_t rows = graph[first].rows;
  const std::vector<NodeId> sorted = graph.Reorder(Op::kSort, {first, graph.Iota(rows), column});
  const NodeId sums = graph.ScanRuns(RunStartsOf(graph, sorted[0]), {{sorted[2], Combination::kSum}})[0];
  const NodeId ends = RunStartsOf(graph, graph.Reverse(sorted[0]));
  const NodeId totals = graph.ScanRuns(ends, {{graph.Reverse(sums), Combination::kFirst}})[0];
  return graph.Reorder(Op::kSort, {sorted[1], graph.Reverse(totals)})[1];
}

std::vector<NodeId> AddCombining(Graph& graph, Op op, NodeId first, const std::vector<CombinedColumn>& columns) {
  std::vector<NodeId> values;
  for (const auto& [column, combination] : columns) {
    const Type type = graph[column].type;
    const bool adds_floats = type.is_float() && combination == Combination::kSum;
    if (!type.is_integral() && combination != Combination::kFirst && !adds_floats)
      throw InternalError("{} cannot combine {} in that way", InfoOf(op).name, type.name());
    values.push_back(column);
  }
  const std::uint64_t rows = CheckColumns(graph, first, values);
  if (rows < 2) return values;
  return ForEachOwner(graph, graph[first].owner, values, [&](const std::vector<std::size_t>& places) {
    const auto adds = [&](std::size_t place) { return columns[place].combination == Combination::kSum; };
    const auto adds_floats = [&](std::size_t place) { return adds(place) && graph[values[place]].type.is_float(); };
    GraphNode node{.op = op, .operands = {first}};
    std::vector<Combination>& combinations = node.attribute.emplace<CombineAttribute>().combinations;
    for (const std::size_t place : places) {
      if (adds_floats(place)) continue;
      node.operands.push_back(values[place]);
      combinations.push_back(columns[place].combination);
      node.results.push_back(ResultLike(graph[values[place]], rows, adds(place) ? std::bit_width(rows - 1) : 0));
    }
    std::vector<NodeId> results;
    if (!node.results.empty()) results = AddOnTables(graph, std::move(node), rows);
    for (std::ptrdiff_t i = 0; const std::size_t place : places) {
      if (adds_floats(place)) results.insert(results.begin() + i, SumOfFloats(graph, op, first, values[place]));
      ++i;
    }
    return results;
  });
}

// A compact or a repeat. `leading` are the results that come before the columns'.
std::vector<NodeId> AddMoving(Graph& graph, Op op, NodeId first, const std::vector<NodeId>& columns,
                              const std::vector<NodeResult>& leading) {
  const std::uint64_t rows = leading.back().rows;
  return ForEachOwner(graph, graph[first].owner, columns, [&](const std::vector<std::size_t>& places) {
    GraphNode node{.op = op, .operands = WithColumnsAt({first}, columns, places), .results = leading};
    for (const std::size_t place : places) node.results.push_back(ResultLike(graph[columns[place]], rows));
    return AddOnTables(graph, std::move(node), std::max(rows, graph[first].rows));
  });
}

}  // namespace

std::size_t KeyOperandsOf(const GraphNode& table) {
  if (table.op == Op::kLookup) return 2 * table.Get<LookupAttribute>().keys;
  return table.op == Op::kShuffle ? 0 : 1;
}

NodeId RunStartsOf(Graph& graph, NodeId keys) {
  const std::uint64_t pairs = graph[keys].rows - 1;
  const NodeId repeats = graph.Apply(Op::kEqual, {graph.Slice(keys, 0, pairs), graph.Slice(keys, 1, pairs)});
  const NodeId differs = graph.Apply(Op::kNot, {repeats});
  return graph.Concat(graph.Constant(kBool, 1), differs);
}

std::vector<NodeId> Graph::ReorderTogether(Op op, const std::vector<NodeId>& columns) {
  const std::uint64_t rows = nodes_[columns[0]].rows;
  if (rows == 0) return columns;
  GraphNode node{.op = op, .owner = op == Op::kShuffle ? Owner::kJoint : Owner::kPublic, .operands = columns};
  for (const NodeId column : columns) node.results.push_back(ResultLike(nodes_[column], rows));
  return AddOnTables(*this, std::move(node), rows);
}

std::vector<NodeId> Graph::Reorder(Op op, const std::vector<NodeId>& columns) {
  if (op == Op::kShuffle) return ReorderTogether(op, columns);
  const std::vector others(columns.begin() + 1, columns.end());
  return ForEachOwner(*this, nodes_[columns[0]].owner, others, [&](const std::vector<std::size_t>& places) {
    return ReorderTogether(op, WithColumnsAt({columns[0]}, others, places));
  });
}

std::vector<NodeId> Graph::LookupTogether(const std::vector<NodeId>& keys, const std::vector<NodeId>& table_keys,
                                          const std::vector<NodeId>& columns, LookupAttribute attribute,
                                          std::uint32_t line) {
  std::uint64_t key_bits = 0;
  for (const Type type : TypesOf(keys)) {
    if (type.is_float())
      throw TypeError("a float is no key, since equal amounts can round differently; use an integer or text");
    key_bits += type.width;
  }
  if (key_bits > kMaxIntegerBits)
    throw TooLarge("this key has {} bits, more than the limit of {}", key_bits, kMaxIntegerBits);
  attribute.keys = keys.size();
  if (attribute.marks_repeats) ++checked_operations_;
  const std::uint64_t rows = nodes_[keys[0]].rows;
  const std::uint64_t table_rows = nodes_[table_keys[0]].rows;
  GraphNode lookup{
      .op = Op::kLookup, .operands = keys, .attribute = attribute, .results = {{kBool, 1, rows}}, .line = line};
  for (const auto* more : {&table_keys, &columns})
    lookup.operands.insert(lookup.operands.end(), more->begin(), more->end());
  for (const NodeId column : columns) lookup.results.push_back(ResultLike(nodes_[column], rows));
  if (rows > 0 && table_rows > 0) return AddOnTables(*this, std::move(lookup), rows + table_rows);

  std::vector<NodeId> zeros;
  for (const NodeResult& result : lookup.results) {
    const NodeId zero = Constant(result.type, 0);
    zeros.push_back(nodes_[keys[0]].is_array ? Fill(rows, zero) : zero);
  }
  return zeros;
}

std::vector<NodeId> Graph::Lookup(const std::vector<NodeId>& keys, const std::vector<NodeId>& table_keys,
                                  const std::vector<NodeId>& columns, LookupAttribute attribute) {
  Owner of_keys = Owner::kPublic;
  for (std::size_t i = 0; i < keys.size(); ++i) of_keys = of_keys | nodes_[keys[i]].owner | nodes_[table_keys[i]].owner;
  return ForEachOwner(*this, of_keys, columns, [&](const std::vector<std::size_t>& places) {
    return LookupTogether(keys, table_keys, WithColumnsAt({}, columns, places), attribute);
  });
}

std::vector<NodeId> Graph::ScanRuns(NodeId starts, const std::vector<CombinedColumn>& columns) {
  CheckSteering(nodes_[starts].type == kBool, Op::kScanRuns);
  return AddCombining(*this, Op::kScanRuns, starts, columns);
}

std::vector<NodeId> Graph::CombineByKey(NodeId keys, const std::vector<CombinedColumn>& columns) {
  CheckSteering(IsUnsigned(nodes_[keys].type), Op::kCombineByKey);
  return AddCombining(*this, Op::kCombineByKey, keys, columns);
}

// The node's first result says whether there were more, in an array of one row.
std::vector<NodeId> Graph::Compact(NodeId keeps, const std::vector<NodeId>& columns, std::uint64_t rows) {
  CheckSteering(nodes_[keeps].type == kBool, Op::kCompact);
  if (rows > CheckColumns(*this, keeps, columns)) throw InternalError("compact would give more rows than it has");
  if (rows == 0) {
    std::vector<NodeId> results = ZerosLike(*this, columns, 0);
    results.insert(results.begin(), Slice(keeps, 0, 0));
    results.push_back(Reduce(Op::kAny, keeps));
    return results;
  }
  std::vector<NodeId> results = AddMoving(*this, Op::kCompact, keeps, columns, {{kBool, 1, 1}, {kBool, 1, rows}});
  results.push_back(Row(results[0], 0));
  results.erase(results.begin());
  return results;
}

std::vector<NodeId> Graph::Repeat(NodeId counts, const std::vector<NodeId>& columns, std::uint64_t rows) {
  CheckSteering(IsUnsigned(nodes_[counts].type), Op::kRepeat);
  if (CheckColumns(*this, counts, columns) == 0 || rows == 0) {
    std::vector<NodeId> results = ZerosLike(*this, columns, rows);
    results.insert(results.begin(), Fill(rows, Constant(Unsigned(32), 0)));
    return results;
  }
  const std::uint32_t bits_of_rows = std::bit_width(rows - 1);
  const std::uint32_t bits = std::min({nodes_[counts].bits, bits_of_rows, 32U});
  return AddMoving(*this, Op::kRepeat, counts, columns, {{Unsigned(32), bits, rows}});
}

}  // namespace duet
