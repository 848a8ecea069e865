#include "engine/frontend/sql/conversions.h"

#include <algorithm>

#include "engine/frontend/sql/literals.h"

namespace duet::sql {
namespace {

bool IsNumberKind(Kind kind) { return kind >= Kind::kSmallint && kind <= Kind::kDouble; }
bool IsMomentKind(Kind kind) { return kind >= Kind::kDate && kind <= Kind::kTimestampTz; }

// Within each of these two families, a kind converts unasked to those that follow it.
bool AreOfOneFamily(Kind a, Kind b) {
  return a == b || (IsNumberKind(a) && IsNumberKind(b)) || (IsMomentKind(a) && IsMomentKind(b));
}

// Nothing if that takes rounding, or fails.
std::optional<Term> CastConstant(const Term& term, SqlType type) {
  const SqlType& from = term.type();
  mpz_class number = term.value->number;
  if (from.is_exact_number() && type.is_float())
    return ReadLiteral(fmt::format("{}e-{}", number.get_str(), from.scale), type.kind, term.place);
  if (from.is_exact_number() && type.is_exact_number() && type.scale >= from.scale) {
    number *= PowerOfTen(type.scale - from.scale);
  } else if (term.is_moment() && type.is_timestamp()) {
    if (from.kind == Kind::kDate) number *= kMicrosecondsInDay;
  } else {
    return std::nullopt;
  }
  if (!Holds(type, number)) return std::nullopt;
  return NumberTerm(number, type, term.place);
}

Term CastTo(const Term& term, SqlType type) {
  if (term.type() == type) return term.With(term.value);
  if (term.is_null()) return NullTerm(type, term.place);
  if (term.is_constant()) {
    if (std::optional<Term> folded = CastConstant(term, type)) return *folded;
  }
  return {Call(Function::kCast, type, {term.value}, term.place.line), term.place};
}

Term Typed(const Term& unknown, Kind kind) {
  if (kind == Kind::kText) return unknown.With(unknown.value);
  return unknown.is_null() ? NullTerm({kind}, unknown.place) : ReadLiteral(unknown.value->text, kind, unknown.place);
}

// The most characters that PostgreSQL writes for a value. It is 0 if there is no bound.
std::uint32_t WrittenLength(SqlType type) {
  switch (type.kind) {
    case Kind::kBoolean:
      return 5;
    case Kind::kSmallint:
      return 6;
    case Kind::kInteger:
      return 11;
    case Kind::kBigint:
      return 20;
    case Kind::kNumeric:
      return type.precision > 0 ? type.precision + 3 : 0;
    case Kind::kReal:
    case Kind::kDouble:
      return 24;
    case Kind::kDate:
      return 13;
    case Kind::kTimestamp:
    case Kind::kTimestampTz:
      return 32;
    case Kind::kUuid:
      return 36;
    default:
      return type.characters;
  }
}

Term CastToText(const Term& term, const NamedType& target, Place place) {
  if (term.kind() == Kind::kInterval)
    Fail(place, "an interval cannot become a text; take its seconds with extract(epoch FROM ...)");
  if (term.kind() == Kind::kNumeric && term.has_own_form) {
    Fail(place, "this numeric has no fixed number of places to write as a text; give it one, as in round(x, 2)::text");
  }
  SqlType type = target.type;
  const std::uint32_t longest = WrittenLength(term.type());
  const bool may_cut = type.characters > 0 && (longest == 0 || longest > type.characters);
  if (type.characters == 0) type.characters = longest;
  // A char(n) is held without its padding.
  Term result = CastTo(type.is_padded && term.type().is_text() ? AsChar(term) : term, type);
  result.is_varchar = target.is_varchar;
  result.may_end_in_space = !type.is_padded && (term.may_end_in_space || may_cut);
  result.has_own_form = type.is_padded && target.type.characters == 0;
  return result;
}

// The type of `x::numeric`, which keeps the places of x.
SqlType UnboundedNumeric(const Term& term, Place place) {
  if (term.type().is_exact_number() || term.is_null()) return NumericType(term.type().scale);
  Fail(place, "a cast of {} to numeric needs the places to keep; write it like numeric(18, 4)", TypeOf(term));
}

}  // namespace

bool Converts(const Term& term, Kind kind) {
  return term.is_unknown || (AreOfOneFamily(term.kind(), kind) && term.kind() <= kind);
}

Term Converted(const Term& term, Kind kind, std::string_view user) {
  if (!Converts(term, kind)) {
    Fail(term.place, "{} needs {} here, not {}; {}", user, SqlType{kind}.name(), TypeOf(term),
         kind == Kind::kBoolean ? "write a comparison" : fmt::format("cast it, as in x::{}", SqlType{kind}.name()));
  }
  if (term.is_unknown) return Typed(term, kind);
  return term.kind() == kind ? term : CastTo(term, {kind});
}

Term AsText(const Term& term, std::string_view user) {
  Term text = Converted(term, Kind::kText, user);
  if (text.type().is_padded) text = CastTo(text, {.kind = Kind::kText, .characters = text.type().characters});
  text.is_varchar = false;
  return text;
}

Term AsChar(const Term& term) {
  if (!term.may_end_in_space) return term.With(term.value);
  if (term.is_constant())
    return TextTerm(term.value->text.substr(0, term.value->text.find_last_not_of(' ') + 1), term.place);
  return {Call(Function::kTrimEnd, term.type(), {term.value, TextTerm(" ", term.place).value}, term.place.line),
          term.place};
}

Term WithPadding(const Term& term, std::string_view user) {
  if (!term.type().is_padded || term.is_null()) return term;
  const std::uint32_t length = term.type().characters;
  if (term.has_own_form || length > kMaxCharacters)
    Fail(term.place, "{} would see the padding of this char(n), which is not known here; cast it to text", user);
  const Place place = term.place;
  const Expression longer =
      Call(Function::kConcatenate, {.kind = Kind::kText, .characters = 2 * length},
           {AsText(term, user).value, TextTerm(std::string(length, ' '), place).value}, place.line);
  return {.value = Call(Function::kLeft, {.kind = Kind::kText, .characters = length},
                        {longer, NumberTerm(length, kIntegerType, place).value}, place.line),
          .place = place,
          .may_end_in_space = true};
}

Term Cast(const Term& term, const NamedType& target, Place place) {
  SqlType type = target.type;
  if (type.is_text()) return CastToText(term, target, place);
  const bool is_written_out = term.type().is_text() && term.is_constant();
  if (!target.unit.empty()) {
    if (!is_written_out || term.is_null()) Fail(place, "only a literal can have a unit, as in interval '90' day");
    return ReadInterval(term.value->text, target.unit, term.place);
  }
  const Term source = is_written_out ? Typed(term, type.kind) : term;
  const auto is_between = [&](Kind a, Kind b) { return std::minmax(a, b) == std::minmax(source.kind(), type.kind); };
  if (type.kind == Kind::kInterval && source.kind() != Kind::kInterval)
    Fail(place, "{} cannot become an interval; multiply instead, as in n * interval '1 day'", TypeOf(source));
  if (!AreOfOneFamily(source.kind(), type.kind) && !source.type().is_text() &&
      !is_between(Kind::kBoolean, Kind::kInteger)) {
    Fail(place, "{} cannot be cast to {}{}", TypeOf(source), type.name(),
         source.kind() == Kind::kBoolean && IsNumberKind(type.kind) ? "; cast it to integer first" : "");
  }
  if (type.kind == Kind::kNumeric && type.precision == 0) {
    type = UnboundedNumeric(source, place);
    return source.kind() == Kind::kNumeric ? source : CastTo(source, type);
  }
  Term result = CastTo(source, type);
  if (type.kind == Kind::kNumeric) result.has_own_form = false;
  return result;
}

Expression Widened(const Term& term, SqlType type) { return CastTo(term, type).value; }

std::optional<Kind> CommonKind(const Terms& terms) {
  std::optional<Kind> common;
  for (const Term& term : terms) {
    if (term.is_unknown) continue;
    if (common && !AreOfOneFamily(*common, term.kind())) return std::nullopt;
    common = std::max(common.value_or(term.kind()), term.kind());
  }
  return common.value_or(Kind::kText);
}

Term Unify(Terms& terms, std::string_view user) {
  const auto typed = std::ranges::find(terms, false, &Term::is_unknown);
  const Term first = typed == terms.end() ? terms.at(0) : *typed;
  for (const Term& term : terms) {
    if (!term.is_unknown && !AreOfOneFamily(first.kind(), term.kind()))
      Fail(term.place, "{} cannot mix {} and {}; cast one of them", user, TypeOf(first), TypeOf(term));
  }
  SqlType type{.kind = CommonKind(terms).value(), .is_padded = first.type().is_padded};
  Term common{.place = first.place, .is_varchar = first.is_varchar};
  std::optional<SqlType> only;  // The type of those that are not NULL, if they have just one.
  bool are_alike = true;
  bool is_bounded = true;
  for (Term& term : terms) {
    term = Converted(term, type.kind, user);
    if (type.is_text()) term = type.is_padded ? AsChar(term) : AsText(term, user);
    if (term.is_null()) continue;
    const SqlType& each = term.type();
    are_alike = are_alike && only.value_or(each) == each;
    common.has_own_form = common.has_own_form || term.has_own_form || only.value_or(each).scale != each.scale;
    common.may_end_in_space = common.may_end_in_space || term.may_end_in_space;
    only = each;
    type.scale = std::max(type.scale, each.scale);
    type.characters = std::max(type.characters, each.characters);
    is_bounded = is_bounded && each.characters > 0;
  }
  if (!is_bounded) type.characters = 0;
  if (only && are_alike) type.precision = only->precision;
  if (type.is_padded && (only != type || !are_alike)) common.has_own_form = true;
  if (!only) type = terms[0].type();
  common.value = relational::NullOf(type);
  for (Term& term : terms) {
    if (term.is_null()) term.value = common.value;
  }
  return common;
}

}  // namespace duet::sql
