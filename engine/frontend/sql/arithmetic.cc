#include <algorithm>
#include <chrono>

#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/literals.h"
#include "engine/frontend/sql/operators.h"

namespace duet::sql {
namespace {

constexpr std::uint32_t kLeastPlacesOfQuotient = 16;
constexpr std::uint32_t kLeastDigitsOfQuotient = 10;
constexpr std::uint32_t kPlacesGainedByQuotient = 4;

Function FunctionOf(char sign) {
  return sign == '+'   ? Function::kAdd
         : sign == '-' ? Function::kSubtract
         : sign == '*' ? Function::kMultiply
         : sign == '/' ? Function::kDivide
                       : Function::kRemainder;
}

// Folds what is exact and in range, so that a constant can be written as a sum or a product.
Term Combined(char sign, SqlType type, const Term& left, const Term& right, Place place) {
  if (left.is_null() || right.is_null()) return NullTerm(type, place);
  if (left.is_constant() && right.is_constant() && !type.is_float() && sign != '/' && sign != '%') {
    const auto units = [&](const Term& term) -> mpz_class {
      return term.value->number * PowerOfTen(sign == '*' ? 0 : type.scale - term.type().scale);
    };
    const mpz_class number = sign == '*' ? mpz_class(units(left) * units(right))
                                         : mpz_class(units(left) + (sign == '+' ? 1 : -1) * units(right));
    if (Holds(type, number)) return NumberTerm(number, type, place);
  }
  return {Call(FunctionOf(sign), type, {left.value, right.value}, place.line), place};
}

// A large constant divisor changes the unit, so its digits do not use up the places.
std::uint32_t PlacesOfQuotient(std::uint32_t of_operands, const Term& divisor) {
  const std::uint32_t places = std::max(kLeastPlacesOfQuotient, of_operands + kPlacesGainedByQuotient);
  if (!divisor.is_constant() || divisor.is_null()) return places;
  const mpz_class whole = abs(divisor.value->number) / PowerOfTen(divisor.type().scale);
  const auto digits = static_cast<std::uint32_t>(whole.get_str().size());
  return std::max(places, std::min(kLeastDigitsOfQuotient + digits, kMaxDecimalPlaces));
}

Term OnNumbers(char sign, const Term& left, const Term& right, Place place) {
  if (left.type().is_float() || right.type().is_float()) {
    if (sign == '%') Fail(place, "% takes no floats; cast them, as in x::numeric(18, 4)");
    const Kind kind = left.kind() == right.kind() ? left.kind() : Kind::kDouble;
    return Combined(sign, {kind}, Converted(left, kind, ""), Converted(right, kind, ""), place);
  }
  SqlType type{std::max(left.kind(), right.kind())};
  type.scale = sign == '*' ? left.type().scale + right.type().scale : std::max(left.type().scale, right.type().scale);
  const bool is_quotient = sign == '/' && type.kind == Kind::kNumeric;
  if (is_quotient) type.scale = PlacesOfQuotient(type.scale, right);
  if (type.scale > kMaxDecimalPlaces) {
    Fail(place, "this result would have {} places, more than the limit of {}; round an operand first", type.scale,
         kMaxDecimalPlaces);
  }
  Term result = Combined(sign, type, left, right, place);
  result.has_own_form = is_quotient || left.has_own_form || right.has_own_form;
  return result;
}

Term PlusMonths(const Term& moment, std::int64_t months, Place place) {
  namespace time = std::chrono;
  constexpr std::int64_t kMostMonthsFolded = 120'000;
  if (months == 0 || moment.is_null()) return moment;
  if (moment.is_constant() && std::abs(months) < kMostMonthsFolded) {
    const time::sys_time<time::microseconds> start{time::microseconds(moment.value->number.get_si())};
    const time::sys_days day = floor<time::days>(start);
    time::year_month_day date = time::year_month_day(day) + time::months(months);
    if (!date.ok()) date = date.year() / date.month() / time::last;
    const mpz_class end = (time::sys_days(date) + (start - day)).time_since_epoch().count();
    if (Holds(moment.type(), end)) return NumberTerm(end, moment.type(), place);
  }
  return {CallWith(Function::kAddMonths, moment.type(), {moment.value}, place, months), place};
}

Term Shifted(char sign, const Term& moment, const Term& interval, Place place) {
  const Term start = Converted(moment, std::max(moment.kind(), Kind::kTimestamp), "");
  Term moved = PlusMonths(start, sign == '+' ? interval.months : -interval.months, place);
  if (interval.is_constant() && !interval.is_null() && interval.value->number == 0) return moved;
  return Combined(sign, start.type(), moved, interval, place);
}

Term OnIntervals(char sign, const Term& left, const Term& right, Place place) {
  Term result = Combined(sign, kIntervalType, left, right, place);
  result.has_own_form = true;
  if (!result.is_constant()) {
    RefuseMonths(left);
    RefuseMonths(right);
  } else if (!result.is_null()) {
    const mpz_class months = sign == '*' ? mpz_class(left.months * right.value->number)
                                         : mpz_class(left.months + (sign == '+' ? right.months : -right.months));
    if (!Holds(kIntegerType, months)) Fail(place, "this interval is out of range");
    result.months = months.get_si();
  }
  return result;
}

// The kind that PostgreSQL gives a literal beside a typed operand.
Kind KindBeside(const Term& other, char sign, Place place) {
  if (other.is_unknown || (other.kind() == Kind::kDate && sign == '+'))
    Fail(place, "the type of a literal beside this {} is not clear; write it like 7 or interval '7 days'", sign);
  if (other.type().is_timestamp() && sign == '+') return Kind::kInterval;
  if (other.kind() == Kind::kInterval && sign != '+' && sign != '-') return Kind::kBigint;
  return other.kind();
}

std::optional<Term> OnTimes(char sign, const Term& left, const Term& right, Place place) {
  const bool is_sum = sign == '+' || sign == '-';
  if (left.kind() == Kind::kDate && is_sum && Converts(right, Kind::kInteger))
    return Combined(sign, kDateType, left, right, place);
  if (left.is_moment() && is_sum && right.kind() == Kind::kInterval) return Shifted(sign, left, right, place);
  if (left.is_moment() && sign == '-' && right.is_moment()) {
    const Kind kind = std::max(left.kind(), right.kind());
    return Combined(sign, kind == Kind::kDate ? kIntegerType : kIntervalType, Converted(left, kind, ""),
                    Converted(right, kind, ""), place);
  }
  if (left.kind() != Kind::kInterval || sign == '%') return std::nullopt;
  if (is_sum ? right.kind() == Kind::kInterval : right.type().is_integer())
    return OnIntervals(sign, left, right, place);
  if (!is_sum && right.is_number())
    Fail(place, "an interval can be scaled only by an integer; write a smaller unit, as in n * interval '1 minute'");
  return std::nullopt;
}

}  // namespace

Term Calculate(std::string_view name, Term left, Term right, Place place) {
  const char sign = name.at(0);
  if (left.is_unknown) left = Converted(left, KindBeside(right, sign, place), name);
  if (right.is_unknown) right = Converted(right, KindBeside(left, sign, place), name);
  if (left.is_number() && right.is_number()) return OnNumbers(sign, left, right, place);
  std::optional<Term> result = OnTimes(sign, left, right, place);
  if (!result && (sign == '+' || sign == '*')) result = OnTimes(sign, right, left, place);
  if (result) return *result;
  const std::string_view advice = sign == '+' && left.type().is_text() && right.type().is_text() ? "join texts with ||"
                                  : left.type().is_timestamp() && right.is_number()
                                      ? "write an interval, as in interval '7 days'"
                                      : "cast one of them";
  Fail(place, "there is no operator {} for {} and {}; {}", name, TypeOf(left), TypeOf(right), advice);
}

Term Negative(const Term& term, Place place) {
  if (term.is_unknown || (!term.is_number() && term.kind() != Kind::kInterval))
    Fail(place, "a sign needs a number or an interval, not {}", TypeOf(term));
  if (term.is_null()) return term;
  const mpz_class number = -term.value->number;
  const bool folds = term.is_constant() && !term.type().is_float() && Holds(term.type(), number);
  if (!folds) RefuseMonths(term);
  Term result = term.With(folds ? NumberTerm(number, term.type(), place).value
                                : Call(Function::kNegate, term.type(), {term.value}, place.line));
  result.months = -term.months;
  result.place = place;
  return result;
}

void RefuseMonths(const Term& term) {
  if (term.months == 0) return;
  Fail(term.place,
       "an interval with months or years can only be compared, or added to or taken from a date or a timestamp, as a "
       "constant; write it in days");
}

}  // namespace duet::sql
