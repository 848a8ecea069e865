// Three-valued logic, comparisons and choices. A mark counts only where the result depends on the value that has it.
#pragma once

#include <vector>

#include "engine/relational/scalar_checks.h"

namespace duet::relational {

// kEqual or kLess, on values of one kind of type.
NodeId CompareOperands(Builder& builder, Op op, const Operand& x, const Operand& y);

Value Conjunction(Builder& builder, const std::vector<Value>& operands);
Value Disjunction(Builder& builder, std::vector<Value> operands);
// The rest take values that are in one SQL type. Here a NULL condition counts as false.
Value Chosen(Builder& builder, const Value& condition, const Value& chosen, const Value& otherwise);
Value Coalesced(Builder& builder, const Value& first, const Value& second);
// These two pass over a NULL.
Value LesserOf(Builder& builder, const Value& x, const Value& y, SqlType type);
Value GreaterOf(Builder& builder, const Value& x, const Value& y, SqlType type);

}  // namespace duet::relational
