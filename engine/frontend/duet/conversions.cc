#include "engine/frontend/duet/conversions.h"

#include <algorithm>
#include <utility>

#include "engine/ir/rounding.h"

namespace duet::language {
namespace {

constexpr int kMaxUntypedDepth = 200;

}  // namespace

Value Conversions::Literal(const Expression& literal) {
  const bool is_fraction = literal.kind == Expression::Kind::kFloat;
  Value value = Defer(literal.place, {}, std::nullopt, [this, &literal, is_fraction](Type type) {
    return is_fraction ? literals_.Fraction(literal, type) : literals_.String(literal, type);
  });
  value.untyped->natural = is_fraction ? kF64 : kText;
  if (is_fraction) return Scaled(value, Literals::ScaleOfFraction(literal));
  value.untyped->characters = literals_.CharactersOfString(literal);
  return value;
}

Value Conversions::Cast(const Expression& cast, Value value) {
  const Type type = cast.type;
  if (type.is_spelling() || (type.is_text() && types_.NaturalType({value}).is_text())) {
    Value text = Declared(value, type, cast.place);
    if (!type.is_spelling()) text.spelling = value.spelling;
    return text;
  }
  if (value.untyped && value.untyped->natural.is_float() && !type.is_float())
    value = Typed(Settled(value, cast.place), {value});
  if (!value.is_typed() || type.is_bool()) return Declared(value, type, cast.place);

  const Scale scale = scales_.Of(value);
  if (type.is_float() && !scale.is_whole()) {
    errors_.Fail(
        cast.place,
        fmt::format(
            "this is {}; write to_float(x) for its value, or to_units(x) as {} for its digits without the point",
            Describe(scale), type.name()));
  }
  // A decimal is an amount, and no string of bits, so none of it is dropped.
  value.node = graph_.Cast(value.node, type, scale.is_whole() ? 0 : cast.place.line);
  return Scaled(value, scale);
}

Value Conversions::Declared(const Value& value, Type type, Place place) {
  const bool is_text = type.is_spelling() || type.is_text();
  // A declaration does not say whether text is caseless.
  const Type whole = !is_text                                             ? type
                     : value.is_typed() && types_.TypeOf(value).is_text() ? types_.TypeOf(value)
                                                                          : kText;
  Value declared = Typed(Convert(value, whole, place), {value});
  declared.scale = type.is_float() ? Scale() : scales_.Of(value);
  declared.sources = value.sources;
  declared.present = value.present;
  if (type.is_spelling()) declared.spelling = SpellingOf(value, type, place);
  return declared;
}

std::optional<std::uint32_t> Conversions::CharactersOf(const Value& value) const {
  if (value.untyped) return value.untyped->characters;
  return value.spelling ? std::optional(graph_[*value.spelling].type.width / kBitsPerCharacter) : std::nullopt;
}

NodeId Conversions::SpellingOf(const Value& value, Type type, Place place) {
  const std::optional<std::uint32_t> characters = CharactersOf(value);
  if (!characters)
    errors_.Fail(place,
                 fmt::format("{0} is needed here, and only the hash of this text is known; declare its input as {0}",
                             type.name()));
  if (Spelling(*characters).width > type.width)
    errors_.Fail(place,
                 fmt::format("{} is needed here, and this text has up to {} characters", type.name(), *characters));
  return value.spelling ? graph_.Cast(*value.spelling, type) : Convert(value, type, place);
}

NodeId Conversions::PresenceOf(const Value& value) {
  if (value.present) return *value.present;
  const NodeId yes = graph_.Constant(kBool, 1);
  const std::optional<std::uint64_t> rows = types_.RowsOf(value);
  return rows ? graph_.Fill(*rows, yes) : yes;
}

NodeId Conversions::Convert(const Value& value, Type type, Scale scale, Place place, std::string_view user) {
  const NodeId node = Convert(value, type, place);
  const Scale own = scales_.Of(value);
  if (type.is_float() || own.fits_any || own == scale) return node;
  if (!value.untyped || own.places == 0 || scale.places == 0 || scale.is_timestamp() || !type.is_integer())
    scales_.FailMixing(value, scale, place, user);

  const int digits = static_cast<int>(scale.places) - static_cast<int>(own.places);
  const bool is_constant = graph_[node].op == Op::kConstant;
  if (digits < 0 && (!is_constant || graph_[node].number() % PowerOfTen(-digits) != 0))
    scales_.FailMixing(value, scale, place, user);
  const NodeId rescaled = Rescaled(graph_, node, digits, type, place.line);
  if (is_constant && graph_[rescaled].line > 0)
    errors_.Fail(place, fmt::format("as {}, this does not fit {}, which holds {} units", Describe(scale), type.name(),
                                    type.range()));
  return rescaled;
}

NodeId Conversions::Convert(const Value& value, Type type, Place place) {
  if (value.is_typed()) {
    const Type own = types_.TypeOf(value);
    if (own == type) return value.node;
    if (type.is_text() || own.is_text()) types_.FailMixingText(type, own, place);
  }
  if (value.exact && type.is_text())
    errors_.Fail(place, "text is needed here, and this is an integer; write it in double quotes");
  if (value.exact && type.is_float()) return literals_.Float(value.exact->get_str(), type, place);
  if (value.is_typed() || type.is_bool()) {
    errors_.Fail(place, fmt::format("{} is needed here, and this is {}; {}", type.name(), types_.Describe(value),
                                    type.is_bool() ? "write true or false, or compare it, like x != 0"
                                                   : fmt::format("convert it with 'as {}'", type.name())));
  }
  if (value.exact) {
    const NodeId node = graph_.Constant(type, *value.exact);
    if (graph_[node].number() != *value.exact && !value.is_stand_in) {
      errors_.Fail(
          place, fmt::format("{} does not fit {}, which holds {}", Shortened(*value.exact), type.name(), type.range()));
    }
    return node;
  }
  auto& made = value.untyped->made;
  const auto found = std::ranges::find(made, type, &std::pair<Type, NodeId>::first);
  if (found != made.end()) return found->second;
  const NodeId node = value.untyped->make(type);
  return made.emplace_back(type, node).second;
}

NodeId Conversions::Settled(const Value& value, Place place) {
  return value.is_typed() ? value.node : Convert(value, types_.NaturalType({value}), place);
}

Value Conversions::Unified(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows,
                           const Make& make) {
  return InOneType(values, where, rows, make, std::nullopt);
}

Value Conversions::Alike(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows,
                         const Make& make) {
  const Scale scale = scales_.Common(values);
  return Scaled(InOneType(values, where, rows, make, scale), scale);
}

Value Conversions::Moved(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows,
                         const Make& make) {
  Value moved = Alike(values, where, rows, make);
  const auto make_of = [&](const auto& companion_of) {
    std::vector<NodeId> nodes;
    nodes.reserve(values.size());
    for (const Value& value : values) nodes.push_back(companion_of(value));
    return make(nodes);
  };
  if (std::ranges::any_of(values, [](const Value& value) { return value.present.has_value(); }))
    moved.present = make_of([&](const Value& value) { return PresenceOf(value); });

  std::uint32_t characters = 1;
  for (const Value& value : values) {
    const std::optional<std::uint32_t> own = CharactersOf(value);
    if (!own || *own > kMaxCharacters) return moved;
    characters = std::max(characters, *own);
  }
  if (moved.untyped) {
    moved.untyped->characters = characters;
  } else {
    moved.spelling = make_of([&](const Value& value) { return SpellingOf(value, Spelling(characters), where.place); });
  }
  return moved;
}

Value Conversions::InOneType(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows,
                             const Make& make, std::optional<Scale> scale) {
  const std::string user = where.text == "[" ? "an array" : "'" + where.text + "'";
  const auto in_type = [this, values, make, scale, user, place = where.place](Type type) {
    std::vector<NodeId> nodes;
    nodes.reserve(values.size());
    for (const Value& value : values)
      nodes.push_back(scale ? Convert(value, type, *scale, place, user) : Convert(value, type, place));
    return make(nodes);
  };
  const std::optional<Type> type = types_.CommonType(values, where.place, user);
  return type ? Typed(in_type(*type), values) : Defer(where.place, values, rows, in_type);
}

Value Conversions::Defer(Place place, const Arguments& from, std::optional<std::uint64_t> rows,
                         std::function<NodeId(Type)> make) {
  Value value = Typed(0, from);
  // Whether its arithmetic wraps is decided where it is written, and not where it meets a type.
  auto as_written = [this, wraps = graph_.is_wrapping(), make = std::move(make)](Type type) {
    const WrappingScope scope(graph_, wraps);
    return make(type);
  };
  value.untyped = std::make_shared<Untyped>(
      Untyped{.make = std::move(as_written), .rows = rows, .natural = types_.NaturalType(from)});
  for (const Value& part : from)
    value.untyped->depth = std::max(value.untyped->depth, part.untyped ? part.untyped->depth + 1 : 1);
  if (value.untyped->depth > kMaxUntypedDepth)
    errors_.Fail(place, "this value has gone too long without a type; give it one with 'as'");
  return value;
}

NodeId Conversions::Spread(NodeId node, std::uint64_t rows, Place place) {
  if (!graph_[node].is_array) return graph_.Fill(rows, node);
  if (graph_[node].rows != rows)
    errors_.Fail(place, fmt::format("{} rows are needed here, and this array has {}", rows, graph_[node].rows));
  return node;
}

Value Conversions::Spread(Value value, std::uint64_t rows, Place place) {
  value.node = Spread(value.node, rows, place);
  for (const auto companion : kCompanions) {
    if (std::optional<NodeId>& node = value.*companion) node = Spread(*node, rows, place);
  }
  return value;
}

}  // namespace duet::language
