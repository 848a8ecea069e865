// What can be told of an expression with texts in it before any row is known.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "engine/relational/builder.h"
#include "engine/relational/expression.h"

namespace duet::relational {

// Of a text that a function gives.
inline constexpr std::uint32_t kMaxComputedTextBytes = 1 << 20;

inline bool IsText(const Expression& expression) { return expression && expression->type.is_text(); }
bool HasTextOperand(const Expression& expression);
bool IsComparison(const Expression& expression);
// Whether it is one of its operands: CASE, coalesce, least, greatest or kFailIf.
bool IsChoice(const Expression& expression);
// The operands that a choice may be.
Expressions AlternativesOf(const Expression& choice);

// x IN ('a', 'b'), which is an OR of equalities, or x NOT IN ('a', 'b'), which is an AND of inequalities.
struct Membership {
  Expression text;
  std::vector<std::string_view> constants;  // In order. They live as long as the expression.
};
// The text that an operand of an AND or an OR tests, if the operand could be part of a membership.
Expression MemberTestedBy(const Expression& operand, Function connective);
std::optional<Membership> MembershipOf(const Expression& expression);
// Whether it is no text, and is computed straight from texts or is looked up for them.
bool IsResultOfTexts(const Expression& expression);
// Its kLookUp parts, the outermost first.
Expressions LookupsIn(const Expression& term);

// A char(n) is held without the spaces at its end.
std::string_view TextOfConstant(const Expression& constant);
// The most characters that a text has, if that is known and at most kMaxCharacters.
std::optional<std::uint32_t> CharactersOf(const Expression& text);
// Without the casts at its top that leave every text as it is.
Expression WithoutIdleCasts(Expression text);
// The same for a term, whose columns' texts were trimmed as they entered.
Expression BareTerm(const Expression& term);
// Whether it is NULL just where one of its columns is.
bool IsNullJustWithItsColumns(const Expression& term);
// Those that computing a term may raise.
std::set<Mark> MarksOf(const Expression& term);

// Adds the part of a term that has no texts to a graph, with that many rows. Each column and each result of texts
// that it reads is added to `leaves`, and is three inputs: its values, whether they are present, and their marks.
Value ArithmeticOfTerm(Builder& builder, const Expression& term, std::uint64_t rows, Expressions& leaves);

}  // namespace duet::relational
