// The built-in functions that change what a number counts: its places, its units, or whether it is a float.
#pragma once

#include "engine/frontend/duet/conversions.h"

namespace duet::language {

class Decimals {
 public:
  Decimals(Graph& graph, const ErrorReporter& errors)
      : graph_(graph), errors_(errors), types_(graph, errors), scales_(graph, errors), conversions_(graph, errors) {}

  Value Round(const Expression& call, const Arguments& arguments);
  Value Divide(const Expression& call, const Arguments& arguments);
  Value Mean(const Expression& call, const Arguments& arguments);
  Value ToFloat(const Expression& call, const Arguments& arguments);
  Value ToUnits(const Expression& call, const Arguments& arguments);
  Value FromUnits(const Expression& call, const Arguments& arguments);
  Value ToDate(const Expression& call, const Arguments& arguments);

 private:
  // The call's last argument.
  std::uint32_t Places(const Expression& call, const Arguments& arguments) const;
  // An argument that is an integer or a decimal. Literals become i64.
  Value Amount(const Expression& call, const Arguments& arguments, std::size_t index);
  // With the rows that `from` has, and missing where it is.
  static Value Changed(Value from, NodeId node, Scale scale);

  Graph& graph_;
  const ErrorReporter& errors_;
  const TypeRules types_;
  const ScaleRules scales_;
  Conversions conversions_;
};

}  // namespace duet::language
