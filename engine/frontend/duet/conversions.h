// Gives values their types: literals, `as`, and the conversions that the language makes without being asked.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/frontend/duet/type_rules.h"

namespace duet::language {

// The untyped values that it makes refer to it, so it must outlive them.
class Conversions {
 public:
  Conversions(Graph& graph, const ErrorReporter& errors) : graph_(graph), errors_(errors), types_(graph, errors) {}
  Conversions(const Conversions&) = delete;

  // A float or a string.
  Value Literal(const Expression& literal);
  // `value as TYPE`.
  Value Cast(const Expression& cast, Value value);

  // A value that has a type already must have this one.
  NodeId Convert(const Value& value, Type type, Place place);
  // The value in its own type, or in its natural type if it has none.
  NodeId Settled(const Value& value, Place place);
  // Gives the values one type and passes them to `make`: at once if one has a type, and else when the result gets one.
  // `rows` is the length of the result.
  Value Unified(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows,
                const std::function<NodeId(const std::vector<NodeId>&)>& make);
  // An untyped value that is computed from the values in `from`. `make` is called when it gets a type.
  Value Defer(Place place, const Arguments& from, std::optional<std::uint64_t> rows, std::function<NodeId(Type)> make);
  // Makes a single value an array of that many rows. An array must have them already.
  NodeId Spread(NodeId node, std::uint64_t rows, Place place);

 private:
  NodeId FloatConstant(const std::string& text, Type type, Place place);
  NodeId FloatLiteral(const Expression& literal, Type type);
  NodeId StringLiteral(const Expression& literal, Type type);

  Graph& graph_;
  const ErrorReporter& errors_;
  const TypeRules types_;
};

}  // namespace duet::language
