// Floats as PostgreSQL has them. A result that is infinite or zero only because it left its type's range overflows.
#pragma once

#include "engine/relational/expression.h"
#include "engine/relational/scalar_checks.h"

namespace duet::relational {

// A float becomes a numeric only below 2 to this power, which every real is.
inline constexpr std::uint32_t kMaxBitsOfFloatAsNumeric = 128;

Type FloatTypeOf(SqlType type);
// kEqual or kLess. NaNs are equal, and greater than all else.
NodeId CompareFloats(Builder& builder, Op op, NodeId x, NodeId y);
// From any number to any other, where one of the two is a float.
NodeId ConvertFloat(Checks& checks, const Operand& x, SqlType type);
// For the functions from kAdd to kCeiling, on operands of the result's type.
NodeId FloatArithmetic(Checks& checks, Function function, NodeId x, NodeId y);

// With one zero and one NaN. Floats that are equal tie and are grouped, so their bits would tell which row was taken.
NodeId FloatInOneForm(Builder& builder, NodeId value);

}  // namespace duet::relational
