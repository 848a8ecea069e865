#include "engine/frontend/duet/type_rules.h"

namespace duet::language {
namespace {

// What integer literals are computed in when nothing gives them a type.
constexpr Type kNaturalInteger = Signed(128);

}  // namespace

std::string TypeRules::Describe(const Value& value) const {
  const Type type = NaturalType({value});
  if (value.is_typed()) return (RowsOf(value) ? "an array of " : "") + type.name();
  const std::string kind = type.is_float() ? "float" : type.is_text() ? "string" : "integer";
  return RowsOf(value) ? "an array of " + kind + "s" : (type.is_integral() ? "an " : "a ") + kind;
}

Type TypeRules::NaturalType(const Arguments& values) const {
  for (const Value& value : values) {
    if (value.is_typed()) return TypeOf(value);
    if (value.untyped && value.untyped->natural != kNaturalInteger) return value.untyped->natural;
  }
  return kNaturalInteger;
}

std::optional<Type> TypeRules::CommonType(const Arguments& values, Place place, std::string_view user) const {
  std::optional<Type> common;
  for (const Value& value : values) {
    if (!value.is_typed()) continue;
    const Type type = TypeOf(value);
    if (common.value_or(type) != type) {
      if (type.is_text() || common->is_text()) FailMixingText(*common, type, place);
      const bool has_time = std::ranges::any_of(values, [](const Value& each) { return each.scale.is_timestamp(); });
      errors_.Fail(
          place, fmt::format("{} needs values of one type, and these are {} and {}; {}convert them with 'as {}'", user,
                             common->name(), type.name(),
                             has_time ? "to compare a timestamp with a date write to_date(t), and otherwise " : "",
                             TypeForBoth(*common, type).name()));
    }
    common = type;
  }
  return common;
}

std::optional<std::uint64_t> TypeRules::RowsOf(const Value& value) const {
  if (value.untyped) return value.untyped->rows;
  return value.exact || !graph_[value.node].is_array ? std::nullopt : std::optional(graph_[value.node].rows);
}

std::optional<std::uint64_t> TypeRules::CommonRows(const Arguments& values, Place place) const {
  std::optional<std::uint64_t> common;
  for (const Value& value : values) {
    const std::optional<std::uint64_t> rows = RowsOf(value);
    if (rows && common.value_or(*rows) != *rows)
      errors_.Fail(place, fmt::format("these arrays have {} and {} rows, and must have one length", *common, *rows));
    if (rows) common = rows;
  }
  return common;
}

std::uint64_t TypeRules::NeedArray(const Value& value, Place place, std::string_view user) const {
  const std::optional<std::uint64_t> rows = RowsOf(value);
  if (!rows)
    errors_.Fail(place, fmt::format("{} needs an array, and this is a single value: {}", user, Describe(value)));
  return *rows;
}

NodeId TypeRules::NeedType(const Value& value, Place place, std::string_view user) const {
  if (value.is_typed()) return value.node;
  const Type natural = NaturalType({value});
  errors_.Fail(place, fmt::format("{} needs a type, and this is {} without one; add one, like 'as {}'", user,
                                  Describe(value), natural.is_integral() ? "u32" : natural.name()));
}

NodeId TypeRules::NeedBool(const Value& value, Place place, std::string_view user) const {
  if (!value.is_typed() || !TypeOf(value).is_bool())
    errors_.Fail(place, fmt::format("{} needs bool, and this is {}; compare it, like x != 0", user, Describe(value)));
  return value.node;
}

void TypeRules::NeedNumber(const Value& value, Place place, std::string_view user) const {
  if (NaturalType({value}).is_text())
    errors_.Fail(place,
                 fmt::format("{} needs numbers, and this is {}; text has only == and !=", user, Describe(value)));
  if (value.is_typed() && TypeOf(value).is_bool()) {
    errors_.Fail(place, fmt::format("{} needs integers, and this is {}; {}", user, Describe(value),
                                    user == "sum" ? "use count" : "convert it, like 'as u32'"));
  }
}

void TypeRules::NeedInteger(const Value& value, Place place, std::string_view user) const {
  NeedNumber(value, place, user);
  if (NaturalType({value}).is_float())
    errors_.Fail(place,
                 fmt::format("{} needs integers, and this is {}; convert it, like 'as u32'", user, Describe(value)));
}

void TypeRules::FailMixingText(Type a, Type b, Place place) const {
  if (a.is_text() && b.is_text())
    errors_.Fail(place, "this mixes caseless text with plain text; give both inputs 'format caseless', or neither");
  errors_.Fail(place,
               fmt::format("this mixes text with {}, and neither converts to the other", (a.is_text() ? b : a).name()));
}

}  // namespace duet::language
