// Constants, from how a file writes them.
#pragma once

#include <optional>

#include "engine/frontend/sql/term.h"

namespace duet::sql {

inline constexpr std::uint32_t kMaxPrecision = 1'000;

// Of an A_Const.
Term LiteralOf(const Node& node);
Term NullTerm(SqlType type, Place place);
// NULL as it is written, whose use gives it a type.
Term UntypedNull(Place place);
Term NumberTerm(const mpz_class& number, SqlType type, Place place);
Term TextTerm(std::string text, Place place);
// Reads a literal in quotes as a type of that kind, other than text. A numeric gets the scale that it is written with.
Term ReadLiteral(std::string_view text, Kind kind, Place place);
// Like "3 days" or "1 year 02:30:00". `unit` is the field that follows the quotes, if one does.
Term ReadInterval(std::string_view text, std::string_view unit, Place place);
// "days" and "d" give "day". Nothing if the word is no unit of an interval.
std::optional<std::string_view> UnitOfTime(std::string_view word);

mpz_class PowerOfTen(std::uint32_t exponent);
// Whether an exact number, an interval, a date or a timestamp of that type can have that many units.
bool Holds(SqlType type, const mpz_class& number);

}  // namespace duet::sql
