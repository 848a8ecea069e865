#include "engine/frontend/sql/functions.h"

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/frontend/duet/lexer.h"
#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/literals.h"
#include "engine/frontend/sql/operators.h"

namespace duet::sql {
namespace {

constexpr std::string_view kFunctionNames =
    "abs btrim ceil ceiling char_length character_length concat date date_part date_trunc div extract floor left "
    "length "
    "lower ltrim mod position replace right round rtrim sign starts_with strpos substr substring timezone trunc upper";
// What else is written like a function.
constexpr std::string_view kOtherCallNames =
    "avg bool_and bool_or coalesce count dense_rank every greatest lag lead least max min nullif percentile_disc rank "
    "row_number sum trim";

constexpr auto kOtherFunctions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ifnull isnull nvl", "write coalesce(a, b)"},
    {"if iif iff decode", "write CASE WHEN condition THEN a ELSE b END"},
    {"datediff date_diff timestampdiff age", "subtract two dates for the days between them, as in b - a"},
    {"dateadd date_add date_sub adddate add_months make_interval", "add an interval, as in d + interval '7 days'"},
    {"year month day hour minute quarter datepart dayofweek", "write it like extract(year FROM d)"},
    {"now getdate sysdate curdate today clock_timestamp statement_timestamp transaction_timestamp",
     "the parties' clocks differ, so write a literal such as date '2026-03-01', or use a table in the schema public"},
    {"random rand gen_random_uuid", "give the random values as a column"},
    {"to_char strftime date_format format", "use date_trunc, extract or a cast to text"},
    {"to_date to_timestamp to_number convert str_to_date", "write a cast, as in x::date"},
    {"len", "write length(x)"},
    {"instr charindex locate", "write strpos(text, part)"},
    {"lcase ucase", "write lower(x) or upper(x)"},
    {"concat_ws", "write concat(a, ' ', b), or use ||"},
    {"median percentile_cont", "write percentile_disc(0.5) WITHIN GROUP (ORDER BY x)"},
    {"countif count_if", "write count(*) FILTER (WHERE condition)"},
    {"variance var_pop var_samp stddev stddev_pop stddev_samp",
     "compute the variance from sum(x * x), sum(x) and count(x), and take any root of it in the result"},
    {"sqrt ln log exp", "select its operand, and apply it to the result"},
    {"lpad rpad", "use || with right or left, as in right('000' || x, 4)"},
    {"power pow", "multiply, as in x * x"},
    {"string_agg array_agg group_concat listagg json_agg", "select the rows themselves, with ORDER BY"},
    {"first_value last_value nth_value", "number the rows with row_number(), and keep the one that you want"},
    {"ntile percent_rank cume_dist", "compute it from rank() and count(*) OVER ()"},
    {"regexp_replace regexp_match regexp_like regexp_substr split_part", "use LIKE, replace, strpos and substring"},
});

// These functions are for numerics and doubles, and PostgreSQL prefers the double for any other number.
Term AsNumericOrDouble(const FunctionCall& call) {
  const Term& number = call.arguments[0];
  return number.kind() == Kind::kNumeric ? number : Converted(number, Kind::kDouble, call.name);
}

Term Rounded(const FunctionCall& call, Function function) {
  call.Expect(1, function == Function::kRound || function == Function::kTruncate ? 2 : 1);
  if (call.arguments.size() == 1) {
    const Term number = AsNumericOrDouble(call);
    return {Call(function, {number.kind()}, {number.value}, call.place.line), call.place};
  }
  if (call.arguments[0].type().is_float())
    Fail(call.place, "{0} with places takes no float; write {0}(x::numeric, 2)", call.name);
  const Term number = Converted(call.arguments[0], Kind::kNumeric, call.name);
  const std::optional<std::int64_t> places = call.IntegerAt(1);
  if (!places) return NullTerm(NumericType(0), call.place);
  if (std::abs(*places) > kMaxDecimalPlaces)
    Fail(call.arguments[1].place, "{0} keeps from -{1} to {1} places", call.name, kMaxDecimalPlaces);
  return {CallWith(function, NumericType(std::max<std::int64_t>(*places, 0)), {number.value}, call.place, *places),
          call.place};
}

Term Magnitude(const FunctionCall& call) {
  call.Expect(1, 1);
  const Term number = call.arguments[0].is_number() ? call.arguments[0] : AsNumericOrDouble(call);
  return number.With(Call(Function::kAbs, number.type(), {number.value}, call.place.line));
}

Term SignOf(const FunctionCall& call) {
  call.Expect(1, 1);
  const Term number = AsNumericOrDouble(call);
  if (!call.arguments[0].type().is_exact_number()) Fail(call.place, "sign takes no float; write a CASE");
  const auto constant = [&](int value) { return NumberTerm(value, kIntegerType, call.place); };
  Expressions operands;
  for (const auto& [comparison, sign] : {std::pair("<", -1), std::pair("=", 0), std::pair(">", 1)}) {
    operands.push_back(Compare(comparison, call.arguments[0], constant(0), call.place));
    operands.push_back(Converted(constant(sign), number.kind(), call.name).value);
  }
  operands.push_back(NullTerm({number.kind()}, call.place).value);
  return {Call(Function::kCase, {number.kind()}, std::move(operands), call.place.line), call.place};
}

Term WholeQuotient(const FunctionCall& call) {
  call.Expect(2, 2);
  const Term dividend = Converted(call.arguments[0], Kind::kNumeric, call.name);
  const Term divisor = Converted(call.arguments[1], Kind::kNumeric, call.name);
  return {Call(Function::kDivide, NumericType(0), {dividend.value, divisor.value}, call.place.line), call.place};
}

std::string LiteralAt(const FunctionCall& call, std::size_t index, std::string_view example) {
  const Term& text = call.arguments[index];
  if (!text.is_constant() || text.is_null() || !text.type().is_text())
    Fail(text.place, "{} needs a literal here, such as {}", call.name, example);
  return Lowercase(text.value->text);
}

std::string FieldOfTime(const FunctionCall& call, std::string_view further) {
  call.Expect(2, 2);
  const Term& moment = call.arguments[1];
  if (!moment.is_moment() && moment.kind() != Kind::kInterval)
    Fail(moment.place, "{} needs a date or a timestamp, not {}; cast it", call.name, TypeOf(moment));
  std::string word = LiteralAt(call, 0, "'month'");
  if (const std::optional<std::string_view> unit = UnitOfTime(word)) return std::string(*unit);
  if (!IsAmong(word, further)) {
    Fail(call.arguments[0].place, "{} has no field {}; use year, quarter, month, week, day, hour, minute or second",
         call.name, Quoted(word));
  }
  return word;
}

Term Extracted(const FunctionCall& call) {
  const std::string field = FieldOfTime(call, "quarter dow doy isodow isoyear epoch");
  Term moment = call.arguments[1];
  const bool is_of_clock = IsAmong(field, "hour minute second millisecond microsecond");
  if (moment.kind() == Kind::kDate && is_of_clock) {
    if (call.name == "extract") Fail(call.place, "a date has no {}; cast it to timestamp", field);
    moment = Converted(moment, Kind::kTimestamp, call.name);
  }
  if (moment.kind() == Kind::kInterval && field != "epoch" &&
      (moment.has_own_form || !(is_of_clock || field == "day"))) {
    Fail(call.place, "the {} of this interval is not supported; divide its seconds, as in extract(epoch FROM x) / 3600",
         field);
  }
  const bool has_fraction = field == "second" || (field == "epoch" && moment.kind() != Kind::kDate);
  const SqlType type = NumericType(has_fraction ? kTimestampPlaces : field == "millisecond" ? 3 : 0);
  const Term number{CallWith(Function::kExtract, type, {moment.value}, call.place, 0, field), call.place};
  return call.name == "extract" ? number : Converted(number, Kind::kDouble, call.name);
}

Term TruncatedMoment(const FunctionCall& call) {
  const std::string field = FieldOfTime(call, "quarter");
  const Term& given = call.arguments[1];
  const Term moment = given.type().is_timestamp() ? given : Converted(given, Kind::kTimestampTz, call.name);
  return {CallWith(Function::kDateTrunc, moment.type(), {moment.value}, call.place, 0, field), call.place};
}

// AT TIME ZONE.
Term InZone(const FunctionCall& call) {
  call.Expect(2, 2);
  if (!IsAmong(LiteralAt(call, 0, "'UTC'"), "utc gmt"))
    Fail(call.place, "the only time zone is 'UTC'; for a fixed offset, add an interval");
  const Term& moment = call.arguments[1];
  if (moment.kind() == Kind::kTimestamp) return Cast(moment, {kTimestampTzType}, call.place);
  return Cast(Converted(moment, Kind::kTimestampTz, "AT TIME ZONE"), {kTimestampType}, call.place);
}

}  // namespace

void FunctionCall::Expect(std::size_t least, std::size_t most) const {
  if (arguments.size() >= least && arguments.size() <= most) return;
  Fail(place, "{} takes {}{}, not {}", name, least == most ? "" : fmt::format("{} to ", least),
       Counted(most, "argument"), arguments.size());
}

std::optional<std::int64_t> FunctionCall::IntegerAt(std::size_t index) const {
  const Term number = Converted(arguments[index], Kind::kInteger, name);
  if (!number.is_constant()) Fail(number.place, "{} needs a constant here, such as 2", name);
  if (number.is_null()) return std::nullopt;
  return number.value->number.get_si();
}

bool IsFunction(std::string_view name) { return IsAmong(name, kFunctionNames); }

void RefuseFunction(std::string_view name, Place place) {
  for (const auto& [names, advice] : kOtherFunctions) {
    if (IsAmong(name, names)) Fail(place, "the function {} is not supported; {}", name, advice);
  }
  const std::string known = fmt::format("{} {}", kFunctionNames, kOtherCallNames);
  Fail(place, "the function {} is not supported{}", Quoted(name), DidYouMean(name, Split(known, ' ')));
}

Term CallFunction(const FunctionCall& call) {
  const std::string_view name = call.name;
  if (name == "round") return Rounded(call, Function::kRound);
  if (name == "trunc") return Rounded(call, Function::kTruncate);
  if (name == "floor") return Rounded(call, Function::kFloor);
  if (name == "ceil" || name == "ceiling") return Rounded(call, Function::kCeiling);
  if (name == "abs") return Magnitude(call);
  if (name == "sign") return SignOf(call);
  if (name == "div") return WholeQuotient(call);
  if (name == "extract" || name == "date_part") return Extracted(call);
  if (name == "date_trunc") return TruncatedMoment(call);
  if (name == "timezone") return InZone(call);
  if (name == "mod") {
    call.Expect(2, 2);
    return Calculate("%", call.arguments[0], call.arguments[1], call.place);
  }
  if (name == "date") {
    call.Expect(1, 1);
    return Cast(call.arguments[0], {kDateType}, call.place);
  }
  return CallTextFunction(call).value();
}

}  // namespace duet::sql
