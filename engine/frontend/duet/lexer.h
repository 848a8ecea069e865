#pragma once

#include <optional>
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

// Fails at a character that makes an editor show a program otherwise than it runs.
void RefuseHiddenCharacters(const SourceText& source);
// The known word that was likely meant, if any is near.
std::optional<std::string_view> NearestWord(std::string_view word, const std::vector<std::string_view>& known);
// The end of a message about an unknown word. It is empty if no known one is near.
std::string DidYouMean(std::string_view word, const std::vector<std::string_view>& known);

// A break ends a statement: a semicolon, or a line's end outside brackets. The last token is the end.
std::vector<Token> Tokenise(const SourceText& source);

}  // namespace duet
