// Tells the scales of values and of what operators make of them, and refuses those that do not go together. Throughout,
// `user` names the operator or the function, for the message.
#pragma once

#include <string>
#include <string_view>

#include "engine/frontend/duet/type_rules.h"

namespace duet::language {

class ScaleRules {
 public:
  ScaleRules(const Graph& graph, const ErrorReporter& errors) : errors_(errors), types_(graph, errors) {}

  Scale Of(const Value& value) const;
  // The scale that values take to be added, compared or chosen from. It is not yet known that all of them can.
  Scale Common(const Arguments& values) const;
  Scale OfProduct(const Value& a, const Value& b, Place place) const;

  // For a value that has not the `needed` scale.
  [[noreturn]] void FailMixing(const Value& value, Scale needed, Place place, std::string_view user) const;
  void NeedWhole(const Value& value, Place place, std::string_view user) const;
  void NeedUnits(const Value& value, Place place, std::string_view user) const;
  void NeedNoTimestamp(const Value& value, Place place, std::string_view user) const;
  void NeedFormat(const Value& value, Format format, Place place) const;

 private:
  const ErrorReporter& errors_;
  const TypeRules types_;
};

// Such as "a decimal with 2 places".
std::string Describe(Scale scale);

}  // namespace duet::language
