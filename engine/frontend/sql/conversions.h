// PostgreSQL's casts, both those that are written and those that it adds.
#pragma once

#include <optional>

#include "engine/frontend/sql/type_names.h"

namespace duet::sql {

// Whether PostgreSQL makes that conversion unasked.
bool Converts(const Term& term, Kind kind);
// Makes it, or fails. `user` is what needs that kind, such as "WHERE". An integer becomes a numeric of scale 0.
Term Converted(const Term& term, Kind kind, std::string_view user);
// As an operand of a function of texts, to which a char(n) comes without its padding.
Term AsText(const Term& term, std::string_view user);
// As the other operand of a char(n), without spaces at its end.
Term AsChar(const Term& term);
// A char(n) with its padding, which LIKE and concat see. Any other text stays as it is.
Term WithPadding(const Term& term, std::string_view user);
Term Cast(const Term& term, const NamedType& target, Place place);
// The same value in a type that holds it, such as a numeric's of a greater scale.
Expression Widened(const Term& term, SqlType type);

// The kind that PostgreSQL picks for the results of a CASE, or nothing if they have none in common.
std::optional<Kind> CommonKind(const Terms& terms);
// Converts them to that kind, or fails. Returns a NULL that stands for any one of them: it has a type that holds each.
Term Unify(Terms& terms, std::string_view user);

}  // namespace duet::sql
