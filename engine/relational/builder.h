// Adds a query's row-by-row nodes to a graph. It makes each node once, and leaves out logic whose result is known.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "engine/ir/bounds.h"
#include "engine/ir/graph.h"
#include "engine/marks/flags.h"

namespace duet::relational {

// An expression's value in every row. Each of its nodes is an array, or a single value that serves all rows.
struct Value {
  // Where the value is NULL or marked, or the row does not count, this is anything. An integer has any type that holds
  // it, which is seldom as wide as its SQL type.
  NodeId node;
  std::optional<NodeId> present;  // Without it, the value is never NULL.
  MarkFlags marks;                // None is set where the value's operands are NULL.
};

class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph) {}

  Graph& graph() { return graph_; }
  const GraphNode& operator[](NodeId id) const { return graph_[id]; }

  // An array.
  NodeId Input(std::uint32_t index, Type type, Owner owner, std::uint64_t rows);
  NodeId Constant(Type type, const mpz_class& number);
  // In the narrowest type that holds it.
  NodeId Integer(const mpz_class& number) { return Constant(Bounds{number, number}.type(), number); }
  NodeId Bool(bool value) { return Constant(kBool, value ? 1 : 0); }
  NodeId ZeroLike(NodeId value) { return Constant(graph_[value].type, 0); }
  bool Is(NodeId value, const mpz_class& number) const;

  // The arithmetic wraps.
  NodeId Apply(Op op, std::vector<NodeId> operands);
  NodeId Reduce(Op op, NodeId array) { return Apply(op, {array}); }
  NodeId Cast(NodeId value, Type type);
  NodeId Field(NodeId value, std::uint32_t first_bit, Type type);
  // The first part is the lowest.
  NodeId Pack(std::vector<NodeId> parts);
  // As an array of that many rows, if it is a single value.
  NodeId Spread(NodeId value, std::uint64_t rows);

  // Of an integer or a bool.
  const Bounds& BoundsOf(NodeId value);
  // The same value, of which the caller knows this. It is in the narrowest type that holds it.
  NodeId Within(NodeId value, const Bounds& bounds);
  // kAdd, kSubtract or kMultiply, on integers of any types, in a type in which it cannot wrap.
  NodeId Exact(Op op, NodeId x, NodeId y);
  // The same values in one type. A constant zero takes the others' type, whatever that is.
  std::vector<NodeId> InOneType(std::vector<NodeId> values);
  // kEqual or kLess, on integers of any types.
  NodeId Compare(Op op, NodeId x, NodeId y);

  NodeId Not(NodeId x);
  NodeId And(NodeId x, NodeId y);
  NodeId Or(NodeId x, NodeId y);
  // The choices may be integers of different types.
  NodeId Select(NodeId condition, NodeId chosen, NodeId otherwise);
  // The value where the condition holds, and zero elsewhere.
  NodeId Masked(NodeId condition, NodeId value);
  // Whether that is known to change nothing.
  bool IsZeroUnless(NodeId condition, NodeId value) const;
  void NoteZeroUnless(NodeId condition, NodeId value);
  // Tells it a cheaper node that is the same as And(x, y).
  void NoteBoth(NodeId x, NodeId y, NodeId both);

  NodeId Present(const Value& value) { return value.present.value_or(Bool(true)); }
  // Zero where it is NULL.
  NodeId Zeroed(const Value& value) { return Masked(Present(value), value.node); }
  // Of a boolean: false where it is NULL.
  NodeId IsTrue(const Value& value) { return Zeroed(value); }
  MarkFlags MarksWhere(NodeId condition, const MarkFlags& marks);

  // An unsigned number in the value's order, which is equal just where the values are. As in PostgreSQL, a float's two
  // zeros are equal, and its NaNs are equal and greatest.
  NodeId Rank(NodeId value);

 private:
  NodeId Once(Op op, std::vector<NodeId> operands, Type type, const mpz_class& number, const auto& make);
  void NoteConditionsOf(NodeId from, NodeId value);

  Graph& graph_;
  std::map<std::tuple<Op, std::vector<NodeId>, TypeKind, std::uint32_t, mpz_class>, NodeId> made_;
  std::map<NodeId, Bounds> bounds_;
  std::map<NodeId, std::set<NodeId>> zero_unless_;  // By value, the conditions.
};

}  // namespace duet::relational
