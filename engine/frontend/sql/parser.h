// From a SQL file's text to its statements.
#pragma once

#include <string>
#include <vector>

#include "engine/frontend/sql/node.h"

namespace duet::sql {

inline constexpr std::size_t kMaxTokens = 200'000;
inline constexpr std::size_t kMaxNameBytes = 63;  // PostgreSQL would cut a longer name.

struct ParsedFile {
  std::vector<Node> statements;  // Each of their nodes has a place.
  std::string digest;
};

// The text has been through DecodeText.
ParsedFile ParseFile(const SourceText& source);

}  // namespace duet::sql
