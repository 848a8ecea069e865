// From the parse tree of an expression to its term.
#pragma once

#include "engine/frontend/sql/scope.h"

namespace duet::sql {

// Which of a condition's three values its user tells from the other two. The rest may be confused, to save work.
enum class Heeds : std::uint8_t { kAll, kTrue, kFalse };

constexpr Heeds UnderNot(Heeds heeds) {
  return heeds == Heeds::kAll ? heeds : heeds == Heeds::kTrue ? Heeds::kFalse : Heeds::kTrue;
}

// It may be an interval with months, which only an operator takes.
Term BindOperand(const Site& site, const Node& node, Heeds heeds = Heeds::kAll);
Term BindValue(const Site& site, const Node& node);
Terms BindValues(const Site& site, std::span<const Node> nodes);
// The operands in `(a, b)`, or else the one operand.
Terms BindRow(const Site& site, const Node& node);
// `user` is what needs a boolean, such as "WHERE". A node that is absent gives an absent condition.
Expression BindCondition(const Site& site, const Node* node, std::string_view user, Heeds heeds = Heeds::kTrue);
// Of a SortBy.
SortKey SortKeyOf(const Node& item, Expression value);

// Of an A_Expr.
Term BindOperator(const Site& site, const Node& node);
// Of a BoolExpr, a NullTest or a BooleanTest.
Expression BindLogic(const Site& site, const Node& node, Heeds heeds);

}  // namespace duet::sql
