// What the parts of Scalars have in common: typed operands, the ranges of types, and the marks that an operation
// raises.
#pragma once

#include <cstdint>

#include "engine/relational/builder.h"
#include "engine/relational/sql_type.h"

namespace duet::relational {

// A numeric with no precision overflows only where its units need more bits than this, with their sign.
inline constexpr std::uint32_t kMaxNumericBits = 1'024;

// A value, wherever it is not NULL.
struct Operand {
  NodeId node;
  SqlType type;
};

// Of an exact number, a date, a timestamp or an interval, in its units.
Bounds RangeOf(SqlType type);

// Gathers the marks of one operation, as if none of its operands were NULL.
class Checks {
 public:
  Checks(Builder& builder, bool may_raise) : builder_(builder), may_raise_(may_raise) {}

  Builder& builder() { return builder_; }
  const MarkFlags& marks() const { return marks_; }

  void Raise(Mark mark, NodeId flag);
  void RaiseIfZero(NodeId divisor);
  // The integer in a type that is no wider than the SQL type needs. It overflows outside that type's range.
  NodeId Fitted(NodeId value, SqlType type);

 private:
  Builder& builder_;
  const bool may_raise_;
  MarkFlags marks_;
};

}  // namespace duet::relational
