// A typed expression on the columns of one row, with PostgreSQL's meaning. Expressions never change, and are shared.
#pragma once

#include <gmpxx.h>

#include <compare>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/crypto/hash.h"
#include "engine/relational/sql_type.h"

namespace duet::relational {

// Each column of a query has its own number.
using ColumnId = std::uint32_t;
using ColumnSet = std::set<ColumnId>;

struct Relation;
using RelationPtr = std::shared_ptr<const Relation>;

// Operands that are compared or combined have types of one kind, except that integers and numerics of any scales mix
// freely, and so do texts. The expression's own type gives the result's scale and the range that it must fit.
enum class Function : std::uint8_t {
  kColumn,
  kConstant,
  kScalar,  // A column of a relation that has exactly one row and reads no column from outside.

  kNot,
  kAnd,  // This and the next take two or more operands.
  kOr,
  kIsNull,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kNotDistinct,
  kCase,  // Pairs of a condition and a result, and last the result if no condition is true.
  kCoalesce,
  kLeast,
  kGreatest,
  kFailIf,  // Its second operand. It raises the mark in `number` where the first is true.

  // These two are also for a date and an integer, a timestamp and an interval, and two intervals. Two dates differ by
  // an integer, and two timestamps by an interval.
  kAdd,
  kSubtract,
  kMultiply,  // This and the next also scale an interval, which comes first, by an integer.
  kDivide,    // A quotient with places is rounded to them. A whole one is cut toward zero.
  kRemainder,
  kFloorDivide,  // Of an integer or a date, by a positive constant.
  kNegate,
  kAbs,
  kRound,  // This and the next keep `number` places, which may be negative.
  kTruncate,
  kFloor,
  kCeiling,
  kCast,
  kAddMonths,  // `number` months, to a timestamp.
  kExtract,    // This and the next have their field in `text`, in the singular and in lower case.
  kDateTrunc,

  // Each of these is NULL if an operand is.
  kLike,  // A text and a pattern. `text` has the escape character, if there is one, and `number` is 1 for ILIKE.
  kLower,
  kUpper,
  kTrimStart,  // This and the next take a text and the characters to remove.
  kTrimEnd,
  kSubstring,  // A text, the place to start at, and perhaps a length.
  kLeft,
  kRight,
  kReplace,
  kLength,
  kPosition,  // A text, and the text to find in it.
  kConcatenate,

  // Only in a term: the column at place `column` of the row that has these values for Query::lookups[number].
  kLookUp,
};

struct ExpressionNode;

// Two expressions are equal if they compute the same in the same way. Their order is the same on every machine.
class Expression {
 public:
  Expression() = default;
  // Throws BadInput if it would be past kMaxExpressionSize or kMaxExpressionDepth.
  explicit Expression(ExpressionNode node);

  explicit operator bool() const { return node_ != nullptr; }
  const ExpressionNode* operator->() const { return node_.get(); }
  const ExpressionNode& operator*() const { return *node_; }
  const Expression& operator[](std::size_t operand) const;
  std::strong_ordering operator<=>(const Expression& other) const;
  bool operator==(const Expression& other) const { return (*this <=> other) == 0; }

 private:
  std::shared_ptr<const ExpressionNode> node_;
};

using Expressions = std::vector<Expression>;

// With each use of a shared operand counted.
inline constexpr std::uint32_t kMaxExpressionSize = 200'000;
inline constexpr std::uint32_t kMaxExpressionDepth = 1'000;

struct ExpressionNode {
  Function function;
  SqlType type;
  Expressions operands;
  ColumnId column = 0;   // Of kColumn and kScalar.
  RelationPtr relation;  // Of kScalar. The column alone tells two of those apart.
  bool is_null = false;  // Of a constant.
  mpz_class number;      // A constant's, in the units of its type. Of a float, its bits.
  std::string text;      // A constant's.
  std::uint32_t line = 0;

  // Expression's constructor fills these in.
  std::vector<ColumnId> columns;  // Those of the row that it reads, in order.
  std::uint32_t size = 1;
  std::uint32_t depth = 1;
  Digest digest{};
};

Expression ColumnOf(ColumnId column, SqlType type, std::uint32_t line = 0);
Expression NullOf(SqlType type);
Expression NumberOf(mpz_class number, SqlType type);
Expression BooleanOf(bool value);
Expression TextOf(std::string text);
Expression Call(Function function, SqlType type, Expressions operands, std::uint32_t line = 0);
// A call whose result is a boolean.
Expression Test(Function function, Expressions operands, std::uint32_t line = 0);
Expression IsNotNull(const Expression& value);
// These take any number of conditions. AllOf leaves out an absent one.
Expression AllOf(const Expressions& conditions);
Expression AnyOf(const Expressions& conditions);
// The conditions that are all true just if this one is. An absent one, and TRUE, have none.
Expressions ConjunctsOf(const Expression& condition);

bool IsColumn(const Expression& expression);
bool IsConstant(const Expression& expression);
// Whether every column that it reads is among these.
bool ReadsOnly(const Expression& expression, const ColumnSet& columns);
bool ReadsAny(const Expression& expression, const ColumnSet& columns);
// Whether it is NULL in a row where all these columns are.
bool IsNullWith(const Expression& expression, const ColumnSet& nulls);

Expression WithOperands(const Expression& expression, Expressions operands);
// From the top down, puts what `replacement` returns in the place of a part, or else goes into that part's operands. It
// does not go into a kScalar's relation. An absent expression stays absent.
Expression Replace(const Expression& expression, const std::function<Expression(const Expression&)>& replacement);
Expression Substitute(const Expression& expression, const std::map<ColumnId, Expression>& columns);

}  // namespace duet::relational
