// The language's unary and binary operators: the types that they take, and the nodes that they make.
#pragma once

#include "engine/frontend/duet/conversions.h"

namespace duet::language {

class Operators {
 public:
  Operators(Graph& graph, const ErrorReporter& errors)
      : graph_(graph), errors_(errors), types_(graph, errors), scales_(graph, errors), conversions_(graph, errors) {}

  Value Unary(const Expression& unary, const Value& operand);
  Value Binary(const Expression& binary, const Arguments& operands);
  // The right operand of a shift, as an unsigned node.
  NodeId ShiftAmount(const Value& amount, Place place);

 private:
  Value OnExactIntegers(const Expression& binary, const Arguments& operands, Op op);
  Value Shift(const Expression& binary, const Arguments& operands, Op op, std::optional<std::uint64_t> rows);
  // `make` adds the node.
  Value SumOrDifference(const Expression& binary, Arguments operands, const Conversions::Make& make);
  Value Quotient(const Expression& binary, const Arguments& operands, const Conversions::Make& make);
  Value Compare(const Expression& binary, const Arguments& operands);
  void RefuseEmptyStrings(const Expression& binary, const Arguments& operands) const;

  Graph& graph_;
  const ErrorReporter& errors_;
  const TypeRules types_;
  const ScaleRules scales_;
  Conversions conversions_;
};

}  // namespace duet::language
