// Lowers the expressions of one row to a graph's row-by-row nodes. They have no texts left in them.
#pragma once

#include <functional>
#include <map>

#include "engine/relational/builder.h"
#include "engine/relational/expression.h"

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
  Builder& builder_;
  const Context context_;
};

}  // namespace duet::relational
