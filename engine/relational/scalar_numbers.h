// Arithmetic on integers and numerics, and on the units of dates, timestamps and intervals. None of it wraps.
#pragma once

#include <utility>

#include "engine/relational/expression.h"
#include "engine/relational/scalar_checks.h"

namespace duet::relational {

// `digits` is not negative.
NodeId TimesPowerOfTen(Builder& builder, NodeId value, std::uint32_t digits);
// The units of two exact numbers, at the greater of their scales.
std::pair<NodeId, NodeId> AtOneScale(Builder& builder, const Operand& x, const Operand& y);

// The divisor is positive.
NodeId FloorDivided(Builder& builder, NodeId value, const mpz_class& divisor);
// These three give anything where the divisor is zero. This one goes toward zero.
NodeId TruncatedQuotient(Builder& builder, NodeId dividend, NodeId divisor);
// It has the dividend's sign.
NodeId RemainderOf(Builder& builder, NodeId dividend, NodeId divisor);
// The nearest, and of two the even one.
NodeId NearestEvenQuotient(Builder& builder, NodeId dividend, NodeId divisor);

// An exact number in another exact type. A tie goes away from zero.
NodeId ExactAs(Checks& checks, const Operand& x, SqlType type);
// The quotient, rounded once to that many places, which may be negative. The caller has checked the divisor.
NodeId RoundedQuotientAs(Checks& checks, const Operand& dividend, const Operand& divisor, const mpz_class& places,
                         SqlType type);
// For the functions from kAdd to kCeiling.
NodeId ExactArithmetic(Checks& checks, const ExpressionNode& call, const std::vector<Operand>& operands);

}  // namespace duet::relational
