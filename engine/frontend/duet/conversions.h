// Gives values their types: literals, `as`, and the conversions that the language makes without being asked.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/frontend/duet/literals.h"
#include "engine/frontend/duet/scale_rules.h"
#include "engine/frontend/duet/type_rules.h"

namespace duet::language {

// The untyped values that it makes refer to it, so it must outlive them.
class Conversions {
 public:
  Conversions(Graph& graph, const ErrorReporter& errors)
      : graph_(graph), errors_(errors), types_(graph, errors), scales_(graph, errors), literals_(graph, errors) {}
  Conversions(const Conversions&) = delete;

  using Make = std::function<NodeId(const std::vector<NodeId>&)>;

  // A float, a decimal or a string.
  Value Literal(const Expression& literal);
  // `value as TYPE`.
  Value Cast(const Expression& cast, Value value);

  // A value that has a type already must have this one.
  NodeId Convert(const Value& value, Type type, Place place);
  // Likewise its scale, unless it is a zero or is made of decimal literals.
  NodeId Convert(const Value& value, Type type, Scale scale, Place place, std::string_view user);
  // In a declared type, which gives no places. A spelling's type stands for text(N).
  Value Declared(const Value& value, Type type, Place place);
  // The value in its own type, or in its natural type if it has none.
  NodeId Settled(const Value& value, Place place);
  // Gives the values one type and passes them to `make`: at once if one has a type, and else when the result gets one.
  // `rows` is the length of the result.
  // The values keep their own scales, and the result has none.
  Value Unified(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows, const Make& make);
  // The same for values that must have one scale, which the result has too.
  Value Alike(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows, const Make& make);
  // The same for a `make` that only moves rows. It moves their presence and their spellings too.
  Value Moved(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows, const Make& make);
  // An untyped value that is computed from the values in `from`. `make` is called when it gets a type.
  Value Defer(Place place, const Arguments& from, std::optional<std::uint64_t> rows, std::function<NodeId(Type)> make);
  // Makes a single value an array of that many rows. An array must have them already.
  NodeId Spread(NodeId node, std::uint64_t rows, Place place);
  Value Spread(Value value, std::uint64_t rows, Place place);
  // For each row of the value: whether it is there.
  NodeId PresenceOf(const Value& value);
  // Of a text that has at most the characters of `type`.
  NodeId SpellingOf(const Value& value, Type type, Place place);

 private:
  Value InOneType(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows, const Make& make,
                  std::optional<Scale> scale);
  // Nothing if the value is no text whose spelling is known.
  std::optional<std::uint32_t> CharactersOf(const Value& value) const;

  Graph& graph_;
  const ErrorReporter& errors_;
  const TypeRules types_;
  const ScaleRules scales_;
  Literals literals_;
};

}  // namespace duet::language
