// An expression while it is being bound, with what PostgreSQL knows of it beyond its type.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/frontend/sql/node.h"
#include "engine/relational/query.h"

namespace duet::sql {

using relational::AggregateCall;
using relational::ColumnId;
using relational::ColumnSet;
using relational::Expression;
using relational::Expressions;
using relational::Function;
using relational::kBigintType;
using relational::kBooleanType;
using relational::kIntegerType;
using relational::kTextType;
using relational::NumericType;
using relational::RelationPtr;
using relational::SortKey;
using relational::SortKeys;
using relational::SqlType;
using Kind = SqlType::Kind;

inline constexpr SqlType kDoubleType{Kind::kDouble};
inline constexpr SqlType kDateType{Kind::kDate};
inline constexpr SqlType kTimestampType{Kind::kTimestamp};
inline constexpr SqlType kTimestampTzType{Kind::kTimestampTz};
inline constexpr SqlType kIntervalType{Kind::kInterval};
inline constexpr std::int64_t kMicrosecondsInDay = 86'400'000'000;

struct Term {
  Expression value;
  Place place;
  // NULL or a literal in quotes, which is a text until its use gives it a type.
  bool is_unknown = false;
  // Of a text. Beside a char(n), a varchar's spaces at the end do not count, and a text's do.
  bool is_varchar = false;
  bool may_end_in_space = false;
  // PostgreSQL keeps a part of the value's form that its type here does not tell: the places of a numeric, the padding
  // of a char(n), or which of an interval's hours count as days. Whatever would read that part is refused.
  bool has_own_form = false;
  std::int64_t months = 0;  // Of an interval constant, beside its microseconds.

  const SqlType& type() const { return value->type; }
  Kind kind() const { return value->type.kind; }
  bool is_constant() const { return IsConstant(value); }
  bool is_null() const { return is_constant() && value->is_null; }
  bool is_number() const { return type().is_exact_number() || type().is_float(); }
  bool is_moment() const { return kind() == Kind::kDate || type().is_timestamp(); }

  // The same, but computed otherwise.
  Term With(Expression other) const {
    Term term = *this;
    term.value = std::move(other);
    term.is_unknown = false;
    return term;
  }
};

using Terms = std::vector<Term>;

inline Expressions ValuesOf(const Terms& terms) {
  Expressions values;
  values.reserve(terms.size());
  for (const Term& term : terms) values.push_back(term.value);
  return values;
}

inline Expression Negated(const Expression& condition) {
  if (condition->function == Function::kNot) return condition[0];
  return Test(Function::kNot, {condition}, condition->line);
}

inline Expression IsNull(const Expression& value) { return Test(Function::kIsNull, {value}, value->line); }

inline bool AreSameOrders(const SortKeys& some, const SortKeys& others) {
  return std::ranges::equal(some, others, [](const SortKey& a, const SortKey& b) {
    return a.value == b.value && a.is_descending == b.is_descending && a.nulls_first == b.nulls_first;
  });
}

// A call that has a `number` or a `text`.
inline Expression CallWith(Function function, SqlType type, Expressions operands, Place place, std::int64_t number,
                           std::string_view text = "") {
  return Expression({.function = function,
                     .type = type,
                     .operands = std::move(operands),
                     .number = number,
                     .text = std::string(text),
                     .line = place.line});
}

}  // namespace duet::sql
