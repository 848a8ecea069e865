// A graph's operations on tables. Each is one node, whose meaning clear_tables.h gives.
#include <utility>

#include "engine/ir/graph.h"

namespace duet {

std::vector<NodeId> Graph::AddOnTables(GraphNode node, std::uint64_t rows, const std::vector<Type>& results) {
  if (rows > kMaxTableRows)
    throw TooLarge("this works on {} rows in all, more than the limit of {}; split the job", rows, kMaxTableRows);
  std::uint64_t width = 0;
  for (const Type type : results) width += type.width;
  if (width > kMaxIntegerBits)
    throw TooLarge("these columns have {} bits in a row, more than the limit of {}", width, kMaxIntegerBits);
  node.is_array = nodes_[node.operands[0]].is_array;
  node.rows = nodes_[node.operands[0]].rows;
  for (const Type type : results) node.results.push_back({type, type.width, node.rows});
  return AppendWithResults(std::move(node));
}

std::vector<NodeId> Graph::Reorder(Op op, const std::vector<NodeId>& columns) {
  if (op == Op::kSort && nodes_[columns[0]].type.is_text())
    throw TypeError("text has no order, so it cannot be the key of sort");
  const std::uint64_t rows = nodes_[columns[0]].rows;
  if (rows == 0) return columns;
  return AddOnTables({.op = op, .owner = op == Op::kShuffle ? Owner::kJoint : Owner::kPublic, .operands = columns},
                     rows, TypesOf(columns));
}

std::vector<NodeId> Graph::Lookup(NodeId keys, const std::vector<NodeId>& table) {
  if (nodes_[keys].type.is_float())
    throw TypeError("a float is no key, since equal amounts can round differently; use an integer or text");
  std::vector<Type> types = TypesOf(table);
  types[0] = kBool;  // In place of the table's keys: whether each key is found.
  const std::uint64_t rows = nodes_[keys].rows;
  std::vector<NodeId> operands = {keys};
  operands.insert(operands.end(), table.begin(), table.end());
  if (rows > 0 && nodes_[table[0]].rows > 0)
    return AddOnTables({.op = Op::kLookup, .operands = operands}, rows + nodes_[table[0]].rows, types);
  std::vector<NodeId> zeros;
  for (const Type type : types) {
    const NodeId zero = Constant(type, 0);
    zeros.push_back(nodes_[keys].is_array ? Fill(rows, zero) : zero);
  }
  return zeros;
}

}  // namespace duet
