// The functions of one row's values.
#pragma once

#include <optional>

#include "engine/frontend/sql/term.h"

namespace duet::sql {

struct FunctionCall {
  std::string_view name;
  Terms arguments;
  Place place;

  // Fails unless it has that many arguments.
  void Expect(std::size_t least, std::size_t most) const;
  // Of an argument that must be an integer constant. Nothing if it is NULL.
  std::optional<std::int64_t> IntegerAt(std::size_t index) const;
};

// Whether it is a function of one row's values.
bool IsFunction(std::string_view name);
[[noreturn]] void RefuseFunction(std::string_view name, Place place);
// Of such a function. Fails if it does not take those arguments.
Term CallFunction(const FunctionCall& call);
// Nothing if the name is not that of a function of texts.
std::optional<Term> CallTextFunction(const FunctionCall& call);

// `||`.
Term Concatenated(const Term& left, const Term& right, Place place);
enum class Case : std::uint8_t { kCounts, kIgnored };
// `escape` is what follows ESCAPE, if anything does.
Expression Like(const Term& text, const Term& pattern, const std::optional<Term>& escape, Case letters, Place place);

}  // namespace duet::sql
