#include "engine/frontend/duet/conversions.h"

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/values/notations.h"

namespace duet::language {
namespace {

constexpr int kMaxUntypedDepth = 200;

}  // namespace

Value Conversions::Literal(const Expression& literal) {
  const bool is_float = literal.kind == Expression::Kind::kFloat;
  Value value = Defer(literal.place, {}, std::nullopt, [this, &literal, is_float](Type type) {
    return is_float ? FloatLiteral(literal, type) : StringLiteral(literal, type);
  });
  value.untyped->natural = is_float ? kF64 : kText;
  return value;
}

NodeId Conversions::FloatConstant(const std::string& text, Type type, Place place) {
  try {
    return graph_.Constant(type, ParseFloat(text, type));
  } catch (const BadInput& error) {
    errors_.Fail(place, fmt::format("{} {}", Printable(text, 40), error.what()));
  }
}

NodeId Conversions::FloatLiteral(const Expression& literal, Type type) {
  if (!type.is_float()) {
    errors_.Fail(literal.place,
                 fmt::format("{} is needed here, and this is a float{}", type.name(),
                             type.is_text() ? ""
                                            : "; a format does not scale arithmetic, so for decimal(2) write 1.50 as "
                                              "150, or else convert the integer with 'as f64'"));
  }
  std::string text = literal.text;
  std::erase(text, '_');
  return FloatConstant(text, type, literal.place);
}

NodeId Conversions::StringLiteral(const Expression& literal, Type type) {
  if (!type.is_text()) {
    errors_.Fail(
        literal.place,
        fmt::format(
            "{} is needed here, and this is a string; a date or an amount comes in as a public input with a format",
            type.name()));
  }
  graph_.Charge(literal.text.size());
  Column hash(type, {}, false);
  try {
    hash.AppendText(literal.text);
  } catch (const BadInput& error) {
    errors_.Fail(literal.place, fmt::format("this string {}", error.what()));
  }
  return graph_.Constant(type, NumberAt(hash, 0));
}

Value Conversions::Cast(const Expression& cast, Value value) {
  if (value.untyped && value.untyped->natural.is_float() && !cast.type.is_float())
    value = Typed(Settled(value, cast.place), {value});
  if (value.is_typed() && types_.TypeOf(value).is_text() && cast.type.is_text()) return value;
  if (!value.is_typed() || cast.type.is_bool()) return Typed(Convert(value, cast.type, cast.place), {value});
  return Typed(graph_.Cast(value.node, cast.type), {value});
}

NodeId Conversions::Convert(const Value& value, Type type, Place place) {
  if (value.is_typed()) {
    const Type own = types_.TypeOf(value);
    if (own == type) return value.node;
    if (type.is_text() || own.is_text()) types_.FailMixingText(type, own, place);
  }
  if (value.exact && type.is_text())
    errors_.Fail(place, "text is needed here, and this is an integer; write it in double quotes");
  if (value.exact && type.is_float()) return FloatConstant(value.exact->get_str(), type, place);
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
                           const std::function<NodeId(const std::vector<NodeId>&)>& make) {
  const auto in_type = [this, values, make, place = where.place](Type type) {
    std::vector<NodeId> nodes;
    nodes.reserve(values.size());
    for (const Value& value : values) nodes.push_back(Convert(value, type, place));
    return make(nodes);
  };
  const std::optional<Type> type =
      types_.CommonType(values, where.place, where.text == "[" ? "an array" : "'" + where.text + "'");
  return type ? Typed(in_type(*type), values) : Defer(where.place, values, rows, in_type);
}

Value Conversions::Defer(Place place, const Arguments& from, std::optional<std::uint64_t> rows,
                         std::function<NodeId(Type)> make) {
  Value value = Typed(0, from);
  value.untyped =
      std::make_shared<Untyped>(Untyped{.make = std::move(make), .rows = rows, .natural = types_.NaturalType(from)});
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

}  // namespace duet::language
