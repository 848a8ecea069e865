#include "engine/relational/terms.h"

#include <algorithm>
#include <limits>

#include "engine/relational/ports.h"
#include "engine/relational/scalars.h"
#include "engine/relational/text_functions.h"

namespace duet::relational {
namespace {

constexpr std::uint64_t kAnyLength = std::numeric_limits<std::uint64_t>::max();

std::uint64_t MostCharactersOf(const Expression& text) {
  if (IsConstant(text)) return LengthOfText(TextOfConstant(text));
  const std::uint64_t declared = text->type.characters > 0 ? text->type.characters : kAnyLength;
  return text->function == Function::kCast && IsText(text[0]) ? std::min(declared, MostCharactersOf(text[0]))
                                                              : declared;
}

// Whether it is a cast of a text to a type that is long enough.
bool CutsNoText(const Expression& cast) {
  return cast->function == Function::kCast && IsText(cast) && IsText(cast[0]) &&
         (cast->type.characters == 0 || MostCharactersOf(cast[0]) <= cast->type.characters);
}

bool MayMeetUnfitText(const Expression& call) {
  switch (call->function) {
    case Function::kCast:
      return !IsText(call);
    case Function::kSubstring:
      return call->operands.size() > 2 && (!IsConstant(call[2]) || call[2]->number < 0);
    case Function::kLike:
      return !call->text.empty() && (!IsConstant(call[1]) || !LikePattern().Parse(call[1]->text, call->text, false));
    default:
      return false;
  }
}

Value LeafOfTerm(Builder& builder, const Expression& leaf, std::uint64_t rows, std::uint32_t first_input) {
  const auto input = [&](std::uint32_t part, Type type) {
    return builder.Input(first_input + part, type, Owner::kPublic, rows);
  };
  Value value{.node = input(0, PortTypeOf(leaf->type)), .present = input(1, kBool)};
  if (leaf->function == Function::kLength || leaf->function == Function::kPosition)
    value.node = builder.Within(value.node, {0, kMaxComputedTextBytes});
  for (const Mark mark : MarksOf(leaf)) {
    const NodeId number = builder.Constant(kWideMarkType, static_cast<int>(mark));
    value.marks.Add(builder.graph(), mark, builder.Apply(Op::kEqual, {input(2, kWideMarkType), number}));
  }
  return value;
}

}  // namespace

bool HasTextOperand(const Expression& expression) { return std::ranges::any_of(expression->operands, IsText); }

bool IsComparison(const Expression& expression) {
  const Function function = expression->function;
  return function == Function::kEqual || function == Function::kNotEqual || function == Function::kLess ||
         function == Function::kLessOrEqual || function == Function::kNotDistinct;
}

bool IsChoice(const Expression& expression) {
  const Function function = expression->function;
  return function == Function::kCase || function == Function::kCoalesce || function == Function::kLeast ||
         function == Function::kGreatest || function == Function::kFailIf;
}

Expressions AlternativesOf(const Expression& choice) {
  if (choice->function != Function::kCase && choice->function != Function::kFailIf) return choice->operands;
  Expressions alternatives;
  for (std::size_t i = 1; i < choice->operands.size(); i += 2) alternatives.push_back(choice[i]);
  if (choice->function == Function::kCase) alternatives.push_back(choice->operands.back());
  return alternatives;
}

Expression MemberTestedBy(const Expression& operand, Function connective) {
  if (connective != Function::kOr && connective != Function::kAnd) return {};
  if (operand->function != (connective == Function::kOr ? Function::kEqual : Function::kNotEqual)) return {};
  if (!IsText(operand[0]) || IsConstant(operand[0]) == IsConstant(operand[1])) return {};
  const std::size_t constant = IsConstant(operand[0]) ? 0 : 1;
  return operand[constant]->is_null ? Expression() : operand[1 - constant];
}

std::optional<Membership> MembershipOf(const Expression& expression) {
  Membership membership;
  for (const Expression& operand : expression->operands) {
    const Expression text = MemberTestedBy(operand, expression->function);
    if (!text || (membership.text && membership.text != text)) return std::nullopt;
    membership.text = text;
    membership.constants.push_back(TextOfConstant(operand[IsConstant(operand[0]) ? 0 : 1]));
  }
  std::ranges::sort(membership.constants);
  return membership.text ? std::optional(std::move(membership)) : std::nullopt;
}

bool IsResultOfTexts(const Expression& expression) {
  return !IsText(expression) &&
         (HasTextOperand(expression) || expression->function == Function::kLookUp || MembershipOf(expression));
}

Expressions LookupsIn(const Expression& term) {
  Expressions lookups;
  Replace(term, [&](const Expression& part) {
    if (part->function == Function::kLookUp) lookups.push_back(part);
    return Expression();
  });
  return lookups;
}

std::string_view TextOfConstant(const Expression& constant) {
  return constant->type.is_padded ? TrimEndOfText(constant->text, " ") : constant->text;
}

std::optional<std::uint32_t> CharactersOf(const Expression& text) {
  const std::uint64_t most = MostCharactersOf(text);
  return most <= kMaxCharacters ? std::optional<std::uint32_t>(most) : std::nullopt;
}

Expression WithoutIdleCasts(Expression text) {
  while (CutsNoText(text) && (!text->type.is_padded || text[0]->type.is_padded)) text = Expression(text[0]);
  return text;
}

Expression BareTerm(const Expression& term) {
  const Expression* inner = &term;
  while (CutsNoText(*inner)) inner = &(*inner)[0];
  return IsColumn(*inner) ? *inner : WithoutIdleCasts(term);
}

bool IsNullJustWithItsColumns(const Expression& term) {
  if (IsConstant(term)) return !term->is_null;
  const Function function = term->function;
  if (IsChoice(term) || function == Function::kIsNull || function == Function::kNotDistinct ||
      function == Function::kLookUp)
    return false;
  if ((function == Function::kAnd || function == Function::kOr) && !MembershipOf(term)) return false;
  return std::ranges::all_of(term->operands, IsNullJustWithItsColumns);
}

std::set<Mark> MarksOf(const Expression& term) {
  std::set<Mark> marks;
  // The join that a lookup stands for raises the marks of its keys.
  if (term->operands.empty() || term->function == Function::kLookUp) return marks;
  if (const std::optional<Membership> membership = MembershipOf(term)) return MarksOf(membership->text);
  if (IsText(term) || HasTextOperand(term)) {
    for (const Expression& operand : term->operands) marks.merge(MarksOf(operand));
    if (MayMeetUnfitText(term)) marks.insert(Mark::kUnfitText);
    if (term->function == Function::kFailIf) marks.insert(static_cast<Mark>(term->number.get_ui()));
    return marks;
  }
  Graph graph;
  Builder builder(graph);
  Expressions leaves;
  const Value value = ArithmeticOfTerm(builder, term, 1, leaves);
  for (const Mark mark : kMarks) {
    if (value.marks[mark]) marks.insert(mark);
  }
  return marks;
}

Value ArithmeticOfTerm(Builder& builder, const Expression& term, std::uint64_t rows, Expressions& leaves) {
  KnownValues known;
  Replace(term, [&](const Expression& part) {
    if (!IsColumn(part) && !IsResultOfTexts(part)) return Expression();
    if (!known.contains(part)) {
      known.emplace(part, LeafOfTerm(builder, part, rows, static_cast<std::uint32_t>(3 * leaves.size())));
      leaves.push_back(part);
    }
    return part;
  });
  return Scalars(builder, {}).Lower(term, known);
}

}  // namespace duet::relational
