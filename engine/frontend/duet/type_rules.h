// Tells the types and the lengths of values, and refuses a value that does not suit its use. It adds nothing to the
// graph. Throughout, `user` names the operator or the function that takes the value, for the message.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/frontend/duet/error_reporter.h"
#include "engine/frontend/duet/value.h"

namespace duet::language {

class TypeRules {
 public:
  TypeRules(const Graph& graph, const ErrorReporter& errors) : graph_(graph), errors_(errors) {}

  // Such as "an array of u8" or "a float".
  std::string Describe(const Value& value) const;

  // The value must have a type.
  Type TypeOf(const Value& value) const { return graph_[value.node].type; }
  // The type of the first value that has one, or else the type that the values take when nothing gives them one.
  Type NaturalType(const Arguments& values) const;
  // The type of the values that have one, which must agree.
  std::optional<Type> CommonType(const Arguments& values, Place place, std::string_view user) const;
  // The values' common type, or their natural type if none of them has a type.
  Type SettledType(const Arguments& values, Place place, std::string_view user) const {
    return CommonType(values, place, user).value_or(NaturalType(values));
  }

  // Nothing for a single value.
  std::optional<std::uint64_t> RowsOf(const Value& value) const;
  // The length of the arrays among the values, which must agree.
  std::optional<std::uint64_t> CommonRows(const Arguments& values, Place place) const;

  // Returns the array's length.
  std::uint64_t NeedArray(const Value& value, Place place, std::string_view user) const;
  NodeId NeedType(const Value& value, Place place, std::string_view user) const;
  NodeId NeedBool(const Value& value, Place place, std::string_view user) const;
  // A number is an integer, a float or an element of a field.
  void NeedNumber(const Value& value, Place place, std::string_view user) const;
  void NeedInteger(const Value& value, Place place, std::string_view user) const;

  // For two types that differ, of which one at least is text.
  [[noreturn]] void FailMixingText(Type a, Type b, Place place) const;

 private:
  const Graph& graph_;
  const ErrorReporter& errors_;
};

}  // namespace duet::language
