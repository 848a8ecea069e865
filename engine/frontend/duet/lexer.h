#pragma once

#include <string_view>
#include <vector>

#include "engine/frontend/duet/syntax.h"

namespace duet {

struct Token {
  enum class Kind : std::uint8_t { kWord, kNumber, kFloat, kString, kSymbol, kBreak, kEnd };

  Kind kind;
  Place place;
  std::string_view text;  // A string's is without its quotes.
};

// A break ends a statement: a semicolon, or a line's end outside brackets. The last token is the end.
std::vector<Token> Tokenise(const SourceText& source);

}  // namespace duet
