#include "engine/frontend/duet/literals.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/values/notations.h"
#include "engine/values/spelling.h"

namespace duet::language {
namespace {

std::string WithoutSeparators(std::string digits) {
  std::erase(digits, '_');
  return digits;
}

bool HasExponent(const Expression& literal) { return literal.text.find_first_of("eE") != std::string::npos; }

}  // namespace

NodeId Literals::Float(const std::string& text, Type type, Place place) {
  try {
    return graph_.Constant(type, ParseFloat(text, type));
  } catch (const BadInput& error) {
    errors_.Fail(place, fmt::format("{} {}", Printable(text, 40), error.what()));
  }
}

NodeId Literals::Fraction(const Expression& literal, Type type) {
  std::string text = WithoutSeparators(literal.text);
  if (type.is_float()) return Float(text, type, literal.place);
  if ((!type.is_integer() && type != kFp) || HasExponent(literal)) {
    errors_.Fail(
        literal.place,
        fmt::format("{} is needed here, and this is a float{}", type.name(),
                    type.is_integer() ? "; write it without an exponent, or convert the integer with 'as f64'" : ""));
  }
  const std::uint32_t places = ScaleOfFraction(literal).places;
  if (places > kMaxDecimalPlaces || text.size() > kMaxExactBits / 4)
    errors_.Fail(literal.place,
                 fmt::format("a decimal has at most {} places and {} digits", kMaxDecimalPlaces, kMaxExactBits / 4));
  std::erase(text, '.');
  const mpz_class units(text, 10);
  if (Wrapped(units, type) != units)
    errors_.Fail(literal.place, fmt::format("{} is {} units of its last place, and {} holds {}",
                                            Printable(literal.text, 40), Shortened(units), type.name(), type.range()));
  return graph_.Constant(type, units);
}

Scale Literals::ScaleOfFraction(const Expression& literal) {
  if (HasExponent(literal)) return {};
  const std::string text = WithoutSeparators(literal.text);
  return {.places = static_cast<std::uint32_t>(text.size() - text.find('.') - 1),
          .fits_any = text.find_first_not_of("-0.") == std::string::npos};
}

NodeId Literals::String(const Expression& literal, Type type) {
  if (!type.is_text() && !type.is_spelling()) {
    errors_.Fail(
        literal.place,
        fmt::format(
            "{} is needed here, and this is a string; a date or a time comes in as a public input with a format",
            type.name()));
  }
  graph_.Charge(literal.text.size());
  Column value(type, {}, false);
  try {
    value.AppendText(literal.text);
  } catch (const BadInput& error) {
    errors_.Fail(literal.place, fmt::format("this string {}", error.what()));
  }
  return graph_.Constant(type, NumberAt(value, 0));
}

std::uint32_t Literals::CharactersOfString(const Expression& literal) const {
  std::size_t count = 0;
  try {
    count = CountCharacters(literal.text);
  } catch (const BadInput& error) {
    errors_.Fail(literal.place, fmt::format("this string {}", error.what()));
  }
  return static_cast<std::uint32_t>(count);
}

}  // namespace duet::language
