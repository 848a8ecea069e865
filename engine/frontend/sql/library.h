// The calls of libpg_query, which is PostgreSQL's own scanner and parser.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/frontend/sql/node.h"

namespace duet::sql {

// The library recurses with no check of its stack, by at most one level for each keyword, operator or bracket of a
// statement. Its callers keep to this many, for which the stack that it is given has room.
inline constexpr std::size_t kMaxOperatorsInStatement = 10'000;
inline constexpr std::size_t kMaxTreeDepth = 400;

struct Lexeme {
  enum class Kind : std::uint8_t { kKeyword, kName, kNumber, kString, kComment, kSymbol };

  Kind kind;
  std::uint32_t offset;
};

struct SyntaxError {
  std::string message;
  std::size_t character;  // From 1. It is 0 if the error has no place.
};

template <typename Part>
struct Parsed {
  std::vector<Part> parts;
  std::optional<SyntaxError> error;
};

Parsed<Lexeme> ScanWithLibrary(const std::string& text);
// Gives a RawStmt for each statement. A node has an offset, and the line 1, if the library gave it a place. Where the
// tree passes kMaxTreeDepth, it has a node of the type "TooDeep".
Parsed<Node> ParseWithLibrary(const std::string& text);

}  // namespace duet::sql
