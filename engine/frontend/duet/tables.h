// The built-in functions on tables: sort, shuffle and lookup. A column's presence and spelling go with it as further
// columns.
#pragma once

#include <span>
#include <vector>

#include "engine/frontend/duet/conversions.h"

namespace duet::language {

// What a lookup does about a key that its table has twice, with different values.
enum class Repeats : std::uint8_t { kRefused, kFirstCounts };

class Tables {
 public:
  Tables(Graph& graph, const ErrorReporter& errors)
      : graph_(graph), errors_(errors), types_(graph, errors), scales_(graph, errors), conversions_(graph, errors) {}

  Arguments Reorder(const Expression& call, const Arguments& arguments, Op op);
  // The arguments have the columns of the keys one by one, as LookupOperands lists them.
  Arguments Lookup(const Expression& call, const Arguments& arguments, Repeats repeats);

 private:
  using Operands = std::span<const Expression* const>;

  // The values as arrays of that length.
  Arguments Columns(Operands operands, std::span<const Value> values, std::uint64_t rows);
  // Each column's node, and then its companions.
  static std::vector<NodeId> NodesOf(const Arguments& columns);
  // The columns with those nodes in place of their own.
  static Arguments WithNodes(Arguments columns, std::span<const NodeId> nodes, const Arguments& from);
  // For each row: whether every column of its key is there. Nothing if none can be missing.
  std::optional<NodeId> PresenceOfKey(const Arguments& key);
  LookupAttribute RuleForRepeats(const Arguments& table) const;

  Graph& graph_;
  const ErrorReporter& errors_;
  const TypeRules types_;
  const ScaleRules scales_;
  Conversions conversions_;
};

// A lookup's operands, with the columns of a key in brackets in place of that key.
std::vector<const Expression*> LookupOperands(const Expression& call);

}  // namespace duet::language
