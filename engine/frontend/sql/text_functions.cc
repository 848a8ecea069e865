// The functions and operators of texts. Each result has a bound on its characters, where its operands give one.
#include <algorithm>

#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/functions.h"
#include "engine/frontend/sql/literals.h"
#include "engine/frontend/sql/operators.h"

namespace duet::sql {
namespace {

// A bound of 0 is none.
Term TextCall(Function function, std::uint64_t characters, const Terms& operands, Place place) {
  const SqlType type{.kind = Kind::kText,
                     .characters = characters > kMaxTextBound ? 0 : static_cast<std::uint32_t>(characters)};
  return {.value = Call(function, type, ValuesOf(operands), place.line), .place = place, .may_end_in_space = true};
}

Terms TextsOf(const FunctionCall& call, std::size_t least, std::size_t most) {
  call.Expect(least, most);
  Terms texts;
  for (const Term& argument : call.arguments) texts.push_back(AsText(argument, call.name));
  return texts;
}

Term InCase(const FunctionCall& call, Function function) {
  const Terms texts = TextsOf(call, 1, 1);
  Term result = TextCall(function, texts[0].type().characters, texts, call.place);
  result.may_end_in_space = texts[0].may_end_in_space;
  return result;
}

Term Trimmed(const FunctionCall& call) {
  Terms texts = TextsOf(call, 1, 2);
  if (texts.size() == 1) texts.push_back(TextTerm(" ", call.place));
  const std::uint32_t characters = texts[0].type().characters;
  if (call.name != "rtrim") texts[0] = TextCall(Function::kTrimStart, characters, texts, call.place);
  return call.name == "ltrim" ? texts[0] : TextCall(Function::kTrimEnd, characters, texts, call.place);
}

// Of substring, left and right.
Term PartOf(const FunctionCall& call, Function function) {
  const std::size_t with_length = function == Function::kSubstring ? 3 : 2;
  call.Expect(2, with_length);
  const auto numbers = std::span(call.arguments).subspan(1);
  if (call.name == "substring" && std::ranges::all_of(numbers, [](const Term& each) { return each.type().is_text(); }))
    Fail(call.place, "substring with a pattern is not supported; give it the place to start at, and a length");
  Terms operands = {AsText(call.arguments[0], call.name)};
  for (const Term& number : numbers) operands.push_back(Converted(number, Kind::kInteger, call.name));
  std::uint64_t characters = operands[0].type().characters;
  if (const Term& length = operands.back(); operands.size() == with_length && length.is_constant()) {
    const std::int64_t most = length.value->number.get_si();
    if (most < 0 && function == Function::kSubstring)
      Fail(length.place, "the length of a substring cannot be negative");
    if (most >= 0 && (characters == 0 || std::cmp_less(most, characters))) characters = std::max<std::int64_t>(most, 1);
  }
  return TextCall(function, characters, operands, call.place);
}

Term Replaced(const FunctionCall& call) {
  const Terms texts = TextsOf(call, 3, 3);
  const std::uint64_t before = texts[0].type().characters;
  const std::uint64_t removed = texts[1].is_constant() ? texts[1].type().characters : 1;
  const std::uint64_t added = texts[2].type().characters;
  const std::uint64_t after = added == 0 ? 0 : before + before / removed * (std::max(added, removed) - removed);
  return TextCall(Function::kReplace, after, texts, call.place);
}

Term WrittenOut(const Term& term, Place place) { return AsText(Cast(term, {kTextType}, place), "||"); }

// Unlike a cast, concat writes a boolean as one letter, and keeps the padding of a char(n).
Term OperandOfConcat(const Term& term, Place place) {
  const Expression empty = TextTerm("", place).value;
  if (term.kind() == Kind::kBoolean) {
    const Expressions cases = {term.value, TextTerm("t", place).value, Negated(term.value), TextTerm("f", place).value,
                               empty};
    return {Call(Function::kCase, empty->type, cases, place.line), place};
  }
  Term text = WrittenOut(WithPadding(term, "concat"), place);
  if (text.is_constant() && !text.is_null()) return text;
  return text.With(Call(Function::kCoalesce, text.type(), {text.value, empty}, place.line));
}

Term Concat(const FunctionCall& call) {
  constexpr std::size_t kMostArguments = 100;
  call.Expect(1, kMostArguments);
  Term result = OperandOfConcat(call.arguments[0], call.place);
  for (const Term& each : std::span(call.arguments).subspan(1))
    result = Concatenated(result, OperandOfConcat(each, call.place), call.place);
  return result;
}

Term PlaceIn(const Terms& texts, Place place) {
  return {Call(Function::kPosition, kIntegerType, ValuesOf(texts), place.line), place};
}

// Whether spaces after a text cannot change what the pattern says of it.
bool IgnoresPadding(const Term& pattern, std::string_view escape) {
  std::string_view text = pattern.value->text;
  if (!pattern.is_constant() || !text.ends_with('%') || escape == "%") return false;
  text = text.substr(0, text.find_last_not_of('%') + 1);
  return !text.ends_with(' ') && !text.ends_with('_') && (escape.empty() || !text.ends_with(escape));
}

bool EndsInEscape(std::string_view pattern, std::string_view escape) {
  bool is_open = false;
  for (; !escape.empty() && pattern.ends_with(escape); pattern.remove_suffix(escape.size())) is_open = !is_open;
  return is_open;
}

}  // namespace

std::optional<Term> CallTextFunction(const FunctionCall& call) {
  const std::string_view name = call.name;
  if (name == "lower") return InCase(call, Function::kLower);
  if (name == "upper") return InCase(call, Function::kUpper);
  if (IsAmong(name, "btrim ltrim rtrim")) return Trimmed(call);
  if (IsAmong(name, "substring substr")) return PartOf(call, Function::kSubstring);
  if (name == "left") return PartOf(call, Function::kLeft);
  if (name == "right") return PartOf(call, Function::kRight);
  if (name == "replace") return Replaced(call);
  if (name == "concat") return Concat(call);
  if (IsAmong(name, "position strpos")) return PlaceIn(TextsOf(call, 2, 2), call.place);
  if (IsAmong(name, "length char_length character_length"))
    return Term{Call(Function::kLength, kIntegerType, ValuesOf(TextsOf(call, 1, 1)), call.place.line), call.place};
  if (name == "starts_with") {
    const Term first = NumberTerm(1, kIntegerType, call.place);
    return Term{Compare("=", PlaceIn(TextsOf(call, 2, 2), call.place), first, call.place), call.place};
  }
  return std::nullopt;
}

Term Concatenated(const Term& left, const Term& right, Place place) {
  if (!left.type().is_text() && !right.type().is_text()) {
    Fail(place, "|| joins texts, not {} and {}; {}", TypeOf(left), TypeOf(right),
         left.kind() == Kind::kBoolean ? "write OR" : "cast one of them to text");
  }
  const Terms texts = {WrittenOut(left, place), WrittenOut(right, place)};
  const std::uint64_t first = texts[0].type().characters;
  const std::uint64_t second = texts[1].type().characters;
  return TextCall(Function::kConcatenate, first == 0 || second == 0 ? 0 : first + second, texts, place);
}

Expression Like(const Term& text, const Term& pattern, const std::optional<Term>& escape, Case letters, Place place) {
  std::string mark = "\\";
  if (escape) {
    if (!escape->is_constant() || escape->is_null() || escape->type().characters != 1)
      Fail(escape->place, "ESCAPE needs a literal of one character, or of none");
    mark = escape->value->text;
  }
  const Term wanted = AsText(pattern, "LIKE");
  if (wanted.is_constant() && EndsInEscape(wanted.value->text, mark))
    Fail(pattern.place, "a pattern cannot end with its escape character; write that twice");
  const Term subject = AsText(IgnoresPadding(wanted, mark) ? text : WithPadding(text, "LIKE"), "LIKE");
  return CallWith(Function::kLike, kBooleanType, {subject.value, wanted.value}, place,
                  letters == Case::kIgnored ? 1 : 0, mark);
}

}  // namespace duet::sql
