// The types that a file can name.
#pragma once

#include "engine/frontend/sql/term.h"

namespace duet::sql {

// PostgreSQL's greatest n in varchar(n).
inline constexpr std::uint32_t kMaxTextBound = 10'485'760;

struct NamedType {
  SqlType type;  // A numeric with no precision, and a text with no characters, have no bound.
  bool is_varchar = false;
  std::string_view unit;  // Of `interval '90' day`.
};

// Of a TypeName.
NamedType TypeNamed(const Node& name);
// For a message.
std::string TypeOf(const Term& term);

}  // namespace duet::sql
