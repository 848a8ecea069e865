#include <array>

#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/literals.h"
#include "engine/frontend/sql/operators.h"

namespace duet::sql {
namespace {

constexpr auto kOpposites = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"=", "<>"}, {"<>", "="}, {"<", ">="}, {">=", "<"}, {">", "<="}, {"<=", ">"}});

// A timestamp that is always a midnight, as a date. Dates are narrower, and a range of them can be spelled out.
Expression AsDate(const Expression& moment) {
  const auto days_of = [](const Expression& part, SqlType type) {
    if (!IsConstant(part) || part->is_null || part->number % kMicrosecondsInDay != 0) return Expression();
    return NumberTerm(part->number / kMicrosecondsInDay, type, {part->line}).value;
  };
  if (moment->type.kind == Kind::kDate) return moment;
  if (moment->function == Function::kCast && moment[0]->type.kind == Kind::kDate) return moment[0];
  if (moment->function != Function::kAdd && moment->function != Function::kSubtract) return days_of(moment, kDateType);
  const Expression date = AsDate(moment[0]);
  const Expression days = days_of(moment[1], kIntegerType);
  return date && days ? Call(moment->function, kDateType, {date, days}, moment->line) : Expression();
}

void AlignTexts(Term& left, Term& right) {
  const auto is_like_char = [](const Term& term) {
    return term.type().is_padded || term.is_varchar || term.is_unknown;
  };
  if ((left.type().is_padded || right.type().is_padded) && is_like_char(left) && is_like_char(right)) {
    left = AsChar(left);
    right = AsChar(right);
  }
}

// Converts two operands to types that the algebra compares.
void MakeComparable(Term& left, Term& right, std::string_view name, Place place) {
  std::optional<Kind> kind = CommonKind({left, right});
  if (!kind) Fail(place, "{} cannot compare {} with {}; cast one of them", name, TypeOf(left), TypeOf(right));
  if (kind == Kind::kText) AlignTexts(left, right);
  if (!left.is_unknown && !right.is_unknown) {
    if (left.type().is_exact_number() && right.type().is_exact_number()) return;
    if (kind == Kind::kReal && left.kind() != right.kind()) kind = Kind::kDouble;
  }
  for (Term* term : {&left, &right}) {
    *term = Converted(*term, *kind, name);
    if (term->months == 0) continue;
    // PostgreSQL compares a month as 30 days.
    const mpz_class length = term->value->number + mpz_class(term->months) * 30 * kMicrosecondsInDay;
    if (!Holds(kIntervalType, length)) Fail(term->place, "this interval is too long to compare");
    *term = NumberTerm(length, kIntervalType, term->place);
  }
}

}  // namespace

bool IsComparison(std::string_view name) { return ValueIn(kOpposites, name) != nullptr; }
std::string_view OppositeOf(std::string_view name) { return *ValueIn(kOpposites, name); }

Expression Compare(std::string_view name, Term left, Term right, Place place) {
  MakeComparable(left, right, name, place);
  Expressions operands = {left.value, right.value};
  if (left.type().is_timestamp()) {
    if (Expressions dates = {AsDate(left.value), AsDate(right.value)}; dates[0] && dates[1]) operands = dates;
  }
  if (name.starts_with('>')) std::swap(operands[0], operands[1]);
  const Function function = name == "="                  ? Function::kEqual
                            : name == "<>"               ? Function::kNotEqual
                            : name == "<" || name == ">" ? Function::kLess
                            : IsComparison(name)         ? Function::kLessOrEqual
                                                         : Function::kNotDistinct;
  return Test(function, std::move(operands), place.line);
}

Expression CompareRows(std::string_view name, const Terms& left, const Terms& right, Place place) {
  if (left.size() != right.size() || left.empty())
    Fail(place, "the two sides of this comparison have {} and {} columns", left.size(), right.size());
  if (name == "<>" || (!name.starts_with('<') && !name.starts_with('>'))) {
    Expressions pairs;
    for (std::size_t i = 0; i < left.size(); ++i) pairs.push_back(Compare(name, left[i], right[i], place));
    return name == "<>" ? AnyOf(pairs) : AllOf(pairs);
  }
  // The first pair that is not equal decides, even by being NULL.
  Expression result = Compare(name, left.back(), right.back(), place);
  for (std::size_t i = left.size() - 1; i-- > 0;) {
    result =
        Call(Function::kCase, kBooleanType,
             {Compare("=", left[i], right[i], place), result, Compare(name, left[i], right[i], place)}, place.line);
  }
  return result;
}

}  // namespace duet::sql
