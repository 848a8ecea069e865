// What an expression gives: an exact integer, a value that waits for a type, or a node of the graph.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/ir/graph.h"

namespace duet::language {

// A value made of literals that is no exact integer, such as 1.5, "EUR", [1, 2] or select(c, 1, 0). It enters the graph
// when it meets a type.
struct Untyped {
  std::function<NodeId(Type)> make;
  std::optional<std::uint64_t> rows;
  Type natural;  // The type that it takes if nothing else gives it one.
  int depth = 1;
  std::vector<mpz_class> elements;            // Of an array whose rows are all exact integers.
  std::vector<std::pair<Type, NodeId>> made;  // The nodes that `make` has given so far.
};

struct Value {
  std::optional<mpz_class> exact;
  std::shared_ptr<Untyped> untyped;
  NodeId node = 0;
  // `exact` only stands in for a number that each job will have, such as a length, so no error may rest on its value.
  bool is_stand_in = false;
  // The value came through a var, or through a select with a public condition, so it may be secret in one job and
  // public in another.
  bool owner_varies = false;

  bool is_typed() const { return !exact && !untyped; }
};
using Arguments = std::vector<Value>;

// A node that was computed from the values in `from`.
inline Value Typed(NodeId node, const Arguments& from) {
  return {.node = node, .owner_varies = std::ranges::any_of(from, &Value::owner_varies)};
}

// The results of one operation on the values in `from`.
inline Arguments AllTyped(const std::vector<NodeId>& nodes, const Arguments& from) {
  Arguments results;
  results.reserve(nodes.size());
  for (const NodeId node : nodes) results.push_back(Typed(node, from));
  return results;
}

// An exact integer that was computed from the values in `from`.
inline Value Exact(mpz_class number, const Arguments& from) {
  return {.exact = std::move(number),
          .is_stand_in = std::ranges::any_of(from, &Value::is_stand_in),
          .owner_varies = std::ranges::any_of(from, &Value::owner_varies)};
}

struct RowRange {
  std::uint64_t first;
  std::uint64_t count;
};

}  // namespace duet::language
