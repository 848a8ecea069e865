#include "engine/frontend/duet/scale_rules.h"

#include <algorithm>

#include "engine/base/text.h"

namespace duet::language {
namespace {

Format FormatOf(Scale scale) {
  if (scale.is_timestamp()) return scale.clock == Scale::Clock::kWithZone ? kTimestampWithZone : kTimestamp;
  return scale.places > 0 ? Format{Format::Notation::kDecimal, scale.places} : Format{};
}

// The digits with a point before the last `places` of them.
std::string WithPoint(const mpz_class& units, std::uint32_t places) {
  std::string digits = Shortened(abs(units));
  digits.insert(0, std::max<std::size_t>(digits.size(), places + 1) - digits.size(), '0');
  return (units < 0 ? "-" : "") + digits.insert(digits.size() - places, ".");
}

std::string AdviceForInteger(const Value& integer, Scale needed) {
  if (integer.is_stand_in) return fmt::format("write round(x, {}) to give it places", needed.places);
  const mpz_class number = integer.exact.value_or(100);
  return fmt::format("write it with a point: {}.{} for that amount, or {} for that many of the last place",
                     Shortened(number), std::string(needed.places, '0'), WithPoint(number, needed.places));
}

}  // namespace

std::string Describe(Scale scale) {
  if (scale.is_timestamp())
    return fmt::format("a timestamp {} a zone", scale.clock == Scale::Clock::kWithZone ? "with" : "without");
  return scale.places == 0 ? "a whole number" : "a decimal with " + Counted(scale.places, "place");
}

Scale ScaleRules::Of(const Value& value) const {
  if (value.exact) return {.fits_any = *value.exact == 0 && !value.is_stand_in};
  return value.is_typed() && types_.TypeOf(value).is_float() ? Scale() : value.scale;
}

Scale ScaleRules::Common(const Arguments& values) const {
  Scale common{.fits_any = true};
  for (const Value& value : values) {
    const Scale scale = Of(value);
    if (scale.fits_any) continue;
    if (value.is_typed()) return scale;
    common = {.places = std::max(common.places, scale.places)};
  }
  return common;
}

Scale ScaleRules::OfProduct(const Value& a, const Value& b, Place place) const {
  if (Of(a).fits_any || Of(b).fits_any) return {.fits_any = true};
  const std::uint32_t places = Of(a).places + Of(b).places;
  if (places > kMaxDecimalPlaces && !types_.NaturalType({a, b}).is_float())
    errors_.Fail(place, fmt::format("this has more places than the limit of {}; round its factors", kMaxDecimalPlaces));
  return {.places = places};
}

void ScaleRules::FailMixing(const Value& value, Scale needed, Place place, std::string_view user) const {
  const Scale own = Of(value);
  const std::string start = fmt::format("{} mixes {} with {}", user, Describe(needed), Describe(own));
  if (own.is_timestamp() && needed.is_timestamp())
    errors_.Fail(place, start + "; give both inputs the format timestamp, or both timestamptz");
  if (own.is_timestamp() || needed.is_timestamp()) {
    errors_.Fail(place, start +
                            "; subtract two timestamps to get seconds, like end - start <= 3600.0, take the day with "
                            "to_date(t), or give a fixed time as a public input");
  }
  if (!value.is_typed() && own.places == 0)
    errors_.Fail(place, fmt::format("{}; {}", start, AdviceForInteger(value, needed)));
  const auto [fewer, more] = std::minmax(own.places, needed.places);
  errors_.Fail(
      place,
      fmt::format("{}; write round(x, {}) for the one that has fewer{}", start, more,
                  fewer > 0 ? "" : fmt::format(", or from_units(x, {}) if it counts units such as cents", more)));
}

void ScaleRules::NeedWhole(const Value& value, Place place, std::string_view user) const {
  if (Of(value).is_whole()) return;
  errors_.Fail(
      place,
      fmt::format(
          "{} needs a whole number, and this is {}; write round(x, 0), or to_units(x) for its digits without the point",
          user, Describe(Of(value))));
}

void ScaleRules::NeedUnits(const Value& value, Place place, std::string_view user) const {
  if (Of(value).is_whole() || !value.is_typed()) return;
  errors_.Fail(place,
               fmt::format("{} works on bits, and this is {}; write to_units(x) for its digits without the point", user,
                           Describe(Of(value))));
}

void ScaleRules::NeedNoTimestamp(const Value& value, Place place, std::string_view user) const {
  if (Of(value).is_timestamp())
    errors_.Fail(place, fmt::format("{} is not for a timestamp; subtract two to get seconds, or write to_units(t) for "
                                    "the microseconds since 1970",
                                    user));
}

void ScaleRules::NeedFormat(const Value& value, Format format, Place place) const {
  const Scale own = Of(value);
  if (own.fits_any || own == Scale::Of(format)) return;
  const std::string start = fmt::format("this output is {}, and {}", Describe(own),
                                        format == Format{} ? "has no format" : "its format is " + format.name());
  if (own.is_timestamp()) errors_.Fail(place, fmt::format("{}; write 'format {}'", start, FormatOf(own).name()));
  if (format.is_timestamp())
    errors_.Fail(place, start + "; only a timestamp, or one plus some seconds, has that format");
  if (own.places == 0) {
    errors_.Fail(place, fmt::format("{0}; write from_units(x, {1}) if it counts units such as cents, or round(x, {1}) "
                                    "if it is a whole amount. '/' and 'as' drop places, so for a quotient write "
                                    "divide(a, b, {1}), and for a float round(f, {1})",
                                    start, format.places));
  }
  errors_.Fail(place,
               fmt::format("{}; write 'format {}', or round(x, {}) to change its places{}. If you divide only to "
                           "move the point, as in x * y / 100, remove that division",
                           start, FormatOf(own).name(), format.places,
                           format.places == 0 ? "; to_units(x) is its digits without the point" : ""));
}

}  // namespace duet::language
