#include "engine/frontend/duet/decimals.h"

#include <algorithm>

#include "engine/ir/bounds.h"
#include "engine/ir/rounding.h"

namespace duet::language {
namespace {

constexpr Type kDecimalType = Signed(64);

// Of a quotient, which has more places than its operands as often as not.
Type TypeOfQuotient(Type a, Type b) {
  return {a.is_signed() || b.is_signed() ? TypeKind::kSigned : TypeKind::kUnsigned,
          std::max({a.width, b.width, kDecimalType.width})};
}

int DigitsBetween(std::uint32_t from, std::uint32_t to) { return static_cast<int>(to) - static_cast<int>(from); }

}  // namespace

std::uint32_t Decimals::Places(const Expression& call, const Arguments& arguments) const {
  const Value& places = arguments.back();
  if (!places.exact || places.is_stand_in || *places.exact < 0 || *places.exact > kMaxDecimalPlaces) {
    errors_.Fail(call.operands.back().place,
                 fmt::format("the places are part of a type, so they are a fixed number from 0 to {}, like 2",
                             kMaxDecimalPlaces));
  }
  return static_cast<std::uint32_t>(places.exact->get_ui());
}

Value Decimals::Amount(const Expression& call, const Arguments& arguments, std::size_t index) {
  const Value& value = arguments[index];
  const Place place = call.operands[index].place;
  types_.NeedNumber(value, place, call.text);
  if (!value.is_typed()) return conversions_.Declared(value, kDecimalType, place);
  if (!types_.TypeOf(value).is_integer())
    errors_.Fail(place,
                 fmt::format("{} needs an integer or a decimal, and this is {}", call.text, types_.Describe(value)));
  // The steps of rounding never wrap, so an exact operand is reduced before them.
  return graph_.is_wrapping() ? Changed(value, graph_.Wrap(value.node), value.scale) : value;
}

Value Decimals::Changed(Value from, NodeId node, Scale scale) {
  from.node = node;
  return Scaled(std::move(from), scale);
}

Value Decimals::Round(const Expression& call, const Arguments& arguments) {
  const std::uint32_t places = Places(call, arguments);
  if (const Value& x = arguments[0]; x.is_typed() && types_.TypeOf(x).is_float())
    return Changed(x, RoundedFloat(graph_, x.node, places, kDecimalType, call.place.line), {.places = places});
  const Value x = Amount(call, arguments, 0);
  scales_.NeedNoTimestamp(x, call.operands[0].place, call.text);
  return Changed(x, Rescaled(graph_, x.node, DigitsBetween(x.scale.places, places), types_.TypeOf(x), call.place.line),
                 {.places = places});
}

Value Decimals::Divide(const Expression& call, const Arguments& arguments) {
  const std::uint32_t places = Places(call, arguments);
  types_.CommonRows(arguments, call.place);
  const Arguments both = {Amount(call, arguments, 0), Amount(call, arguments, 1)};
  for (std::size_t i = 0; i < both.size(); ++i) scales_.NeedNoTimestamp(both[i], call.operands[i].place, call.text);
  const int digits = DigitsBetween(both[0].scale.places, places + both[1].scale.places);
  const Type type = TypeOfQuotient(types_.TypeOf(both[0]), types_.TypeOf(both[1]));
  return Scaled(Typed(RoundedQuotient(graph_, both[0].node, both[1].node, digits, type, call.place.line), both),
                {.places = places});
}

// A missing row reads as zero, so it is left out by not being counted.
Value Decimals::Mean(const Expression& call, const Arguments& arguments) {
  const Place place = call.operands[0].place;
  const std::uint64_t rows = types_.NeedArray(arguments[0], place, call.text);
  types_.NeedNumber(arguments[0], place, call.text);
  const NodeId array = types_.NeedType(arguments[0], place, call.text);
  const Type type = graph_[array].type;
  const std::optional<NodeId> present = arguments[0].present;
  const NodeId count =
      present ? graph_.Reduce(Op::kSum, graph_.Cast(*present, Unsigned(32))) : graph_.Constant(Unsigned(32), rows);
  if (type.is_float()) {
    if (arguments.size() > 1)
      errors_.Fail(call.operands[1].place, "the mean of floats is a float; write round(mean(a), K) for a decimal");
    return Typed(graph_.Apply(Op::kDivide, {graph_.Reduce(Op::kSum, array), graph_.Cast(count, type)}), arguments);
  }

  const Value amounts = Amount(call, arguments, 0);
  const Scale own = amounts.scale;
  if (arguments.size() > 1) scales_.NeedNoTimestamp(arguments[0], place, "a number of places");
  if (arguments.size() == 1 && own.places == 0 && !own.fits_any)
    errors_.Fail(call.place, "the mean of whole numbers needs its places, like mean(a, 2)");
  const Scale scale = arguments.size() > 1 ? Scale{.places = Places(call, arguments)} : own;
  const WrappingScope checked(graph_, false);
  const NodeId total = graph_.Reduce(Op::kSum, graph_.Cast(amounts.node, {type.kind, type.width + WidthOf(rows) + 1}));
  const int digits = DigitsBetween(own.places, scale.places);
  return Scaled(
      Typed(RoundedQuotient(graph_, total, count, digits, TypeOfQuotient(type, type), call.place.line), arguments),
      scale);
}

Value Decimals::ToFloat(const Expression& call, const Arguments& arguments) {
  const Value x = Amount(call, arguments, 0);
  scales_.NeedNoTimestamp(x, call.operands[0].place, call.text);
  return Changed(x, FloatOfUnits(graph_, x.node, x.scale.places), {});
}

Value Decimals::ToUnits(const Expression& call, const Arguments& arguments) {
  const bool is_element = arguments[0].is_typed() && types_.TypeOf(arguments[0]).is_field();
  return Scaled(is_element ? arguments[0] : Amount(call, arguments, 0), {});
}

Value Decimals::FromUnits(const Expression& call, const Arguments& arguments) {
  const std::uint32_t places = Places(call, arguments);
  const Value units = ToUnits(call, arguments);
  scales_.NeedWhole(arguments[0], call.operands[0].place, call.text);
  return Scaled(units, {.places = places});
}

Value Decimals::ToDate(const Expression& call, const Arguments& arguments) {
  const Value time = Amount(call, arguments, 0);
  if (!time.scale.is_timestamp() && !time.scale.fits_any)
    errors_.Fail(call.operands[0].place,
                 fmt::format("to_date needs a timestamp, and this is {}", Describe(time.scale)));
  const mpz_class day = 86'400 * PowerOfTen(kTimestampPlaces);
  const WrappingScope checked(graph_, false);
  const NodeId since_1970 = FloorQuotient(graph_, time.node, Bounds::Of(types_.TypeOf(time)), day);
  return Changed(time, graph_.Cast(since_1970, Signed(32), call.place.line), {});
}

}  // namespace duet::language
