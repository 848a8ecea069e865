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
  const std::uint64_t rows = nodes_[columns[0]].rows;
  if (rows == 0) return columns;
  return AddOnTables({.op = op, .owner = op == Op::kShuffle ? Owner::kJoint : Owner::kPublic, .operands = columns},
                     rows, TypesOf(columns));
}

std::vector<NodeId> Graph::Lookup(const std::vector<NodeId>& keys, const std::vector<NodeId>& table_keys,
                                  const std::vector<NodeId>& columns, LookupAttribute attribute, std::uint32_t line) {
  std::uint64_t key_bits = 0;
  for (const Type type : TypesOf(keys)) {
    if (type.is_float())
      throw TypeError("a float is no key, since equal amounts can round differently; use an integer or text");
    key_bits += type.width;
  }
  if (key_bits > kMaxIntegerBits)
    throw TooLarge("this key has {} bits, more than the limit of {}", key_bits, kMaxIntegerBits);
  std::vector<Type> types = TypesOf(columns);
  types.insert(types.begin(), kBool);
  attribute.keys = keys.size();
  if (attribute.marks_repeats) ++checked_operations_;
  const std::uint64_t rows = nodes_[keys[0]].rows;
  const std::uint64_t table_rows = nodes_[table_keys[0]].rows;
  GraphNode lookup{.op = Op::kLookup, .operands = keys, .attribute = attribute, .line = line};
  for (const auto* more : {&table_keys, &columns})
    lookup.operands.insert(lookup.operands.end(), more->begin(), more->end());
  if (rows > 0 && table_rows > 0) return AddOnTables(std::move(lookup), rows + table_rows, types);

  std::vector<NodeId> zeros;
  for (const Type type : types) {
    const NodeId zero = Constant(type, 0);
    zeros.push_back(nodes_[keys[0]].is_array ? Fill(rows, zero) : zero);
  }
  return zeros;
}

}  // namespace duet
