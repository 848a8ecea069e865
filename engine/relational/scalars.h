// Lowers the expressions of one row to a graph's row-by-row nodes. They have no texts left in them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "engine/relational/builder.h"
#include "engine/relational/expression.h"
#include "engine/relational/scalar_checks.h"

namespace duet::relational {

using KnownValues = std::map<Expression, Value>;

class Scalars {
 public:
  struct Context {
    // The value of a kScalar.
    std::function<Value(const Expression&)> scalar;
    // Whether an expression on that line may raise a mark. After a failure, `duet eval` finds its line by this.
    std::function<bool(std::uint32_t line)> raises;
  };

  Scalars(Builder& builder, Context context) : builder_(builder), context_(std::move(context)) {}

  // `known` has each column that it reads, or a larger part that holds the column. It gains what is computed.
  Value Lower(const Expression& expression, KnownValues& known);
  // The value in another type, as kCast gives it. It is marked if it does not fit.
  Value Converted(Value value, SqlType from, SqlType to, std::uint32_t line);

 private:
  // A quotient of numerics that is yet to be divided.
  struct Fraction {
    Value dividend;  // It is NULL and marked where the quotient is.
    SqlType type;    // The dividend's.
    Operand divisor;
  };

  bool MayRaise(std::uint32_t line) const { return !context_.raises || context_.raises(line); }
  // An operation that is NULL if an operand is. It raises marks only where none is.
  Value Strict(const std::vector<Value>& operands, std::uint32_t line, const std::function<NodeId(Checks&)>& compute);
  std::vector<Value> OperandsOf(const Expression& call, KnownValues& known);
  Value LowerAs(const Expression& expression, SqlType type, KnownValues& known);
  Value Compute(const Expression& expression, KnownValues& known);
  Value ConstantOf(const ExpressionNode& constant);
  Value Choice(const Expression& call, KnownValues& known);
  Value FailingIf(const Expression& call, KnownValues& known);
  Value Comparison(const Expression& call, KnownValues& known);
  Value NotDistinct(const Expression& call, KnownValues& known);
  Value Calculation(const Expression& call, KnownValues& known);
  std::optional<Fraction> FractionOf(const Expression& expression, KnownValues& known);

  Builder& builder_;
  const Context context_;
};

}  // namespace duet::relational
