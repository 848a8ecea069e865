#include "engine/frontend/sql/type_names.h"

#include <array>

#include "engine/base/text.h"
#include "engine/frontend/duet/lexer.h"
#include "engine/frontend/sql/literals.h"

namespace duet::sql {
namespace {

// The parser has turned the standard's names, such as integer, into these.
constexpr auto kTypeKinds = std::to_array<std::pair<std::string_view, Kind>>({
    {"bool", Kind::kBoolean},
    {"int2", Kind::kSmallint},
    {"int4", Kind::kInteger},
    {"int8", Kind::kBigint},
    {"numeric", Kind::kNumeric},
    {"float4", Kind::kReal},
    {"float8", Kind::kDouble},
    {"date", Kind::kDate},
    {"timestamp", Kind::kTimestamp},
    {"timestamptz", Kind::kTimestampTz},
    {"interval", Kind::kInterval},
    {"uuid", Kind::kUuid},
    {"text", Kind::kText},
    {"varchar", Kind::kText},
    {"bpchar", Kind::kText},
});

constexpr auto kOtherTypes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"datetime datetime2 smalldatetime timestamp_ntz", "timestamp"},
    {"string clob longtext mediumtext ntext citext name json jsonb xml bytea blob inet", "text"},
    {"nvarchar varchar2 nvarchar2", "varchar(n)"},
    {"number money", "numeric(p, s), such as numeric(12, 2)"},
    {"tinyint", "smallint"},
    {"mediumint int32 serial", "integer"},
    {"long int64 bigserial", "bigint"},
    {"double float64", "double precision"},
    {"bit varbit", "boolean or an integer"},
    {"time timetz", "timestamp, or the seconds since midnight as an integer"},
    {"uniqueidentifier", "uuid"},
});

[[noreturn]] void RefuseType(std::string_view name, Place place) {
  for (const auto& [names, instead] : kOtherTypes) {
    if (IsAmong(name, names)) Fail(place, "the type {} is not supported; use {}", name, instead);
  }
  constexpr std::string_view kUsual =
      "smallint integer bigint numeric real boolean date timestamp timestamptz uuid text char varchar";
  const std::string suggestion = DidYouMean(name, Split(kUsual, ' '));
  Fail(place, "the type {} is not supported{}", Quoted(name),
       suggestion.empty() ? "; use smallint, integer, bigint, numeric(p, s), real, double precision, boolean, date, "
                            "timestamp, timestamptz, uuid, text, char(n) or varchar(n)"
                          : suggestion);
}

// The parser gives the field as one of PostgreSQL's masks.
std::string_view UnitOfMask(const std::vector<std::int64_t>& modifiers, Place place) {
  constexpr auto kBits = std::to_array<std::pair<int, std::string_view>>(
      {{1, "month"}, {2, "year"}, {3, "day"}, {10, "hour"}, {11, "minute"}, {12, "second"}});
  for (const auto& [bit, unit] : kBits) {
    if (modifiers == std::vector<std::int64_t>{1 << bit}) return unit;
  }
  Fail(place,
       "an interval with a precision or a range of fields is not supported; write it like interval '1 day 2 hours'");
}

void SetPrecision(SqlType& type, const std::vector<std::int64_t>& modifiers, Place place) {
  const std::int64_t scale = modifiers.size() > 1 ? modifiers[1] : 0;
  if (modifiers.size() > 2 || modifiers[0] < 1 || modifiers[0] > kMaxPrecision || scale < 0 ||
      scale > std::min<std::int64_t>(modifiers[0], kMaxDecimalPlaces)) {
    Fail(place, "numeric(p, s) needs a p from 1 to {}, and an s from 0 to {} that is at most p", Grouped(kMaxPrecision),
         kMaxDecimalPlaces);
  }
  type.precision = modifiers[0];
  type.scale = scale;
}

}  // namespace

NamedType TypeNamed(const Node& name) {
  const std::string_view word = BuiltInName(name, "names");
  const Kind* kind = ValueIn(kTypeKinds, word);
  if (kind == nullptr) RefuseType(word, name.place);
  NamedType named{.type = {.kind = *kind, .is_padded = word == "bpchar"}, .is_varchar = word == "varchar"};
  std::vector<std::int64_t> modifiers;
  for (const Node& each : name.List("typmods")) {
    if (!each.Is("A_Const") || !each.Has("ival")) Fail(each.place, "the size of a type is a whole number");
    modifiers.push_back(each["ival"].Number("ival"));
  }
  if (modifiers.empty()) return named;
  if (*kind == Kind::kNumeric) {
    SetPrecision(named.type, modifiers, name.place);
  } else if (*kind == Kind::kInterval) {
    named.unit = UnitOfMask(modifiers, name.place);
  } else if (named.type.is_timestamp()) {
    if (modifiers != std::vector<std::int64_t>{kTimestampPlaces})
      Fail(name.place, "a timestamp that rounds its seconds is not supported; write {} with no precision", word);
  } else if (named.is_varchar || named.type.is_padded) {
    if (modifiers.size() > 1 || modifiers[0] < 1 || modifiers[0] > kMaxTextBound)
      Fail(name.place, "the length of a text is from 1 to {}", Grouped(kMaxTextBound));
    named.type.characters = modifiers[0];
  } else {
    Fail(name.place, "the type {} takes no size; remove the brackets", named.type.name());
  }
  return named;
}

std::string TypeOf(const Term& term) {
  if (term.is_unknown) return term.is_null() ? "NULL" : "a literal in quotes";
  return SqlType{term.kind()}.name();
}

}  // namespace duet::sql
