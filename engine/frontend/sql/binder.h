// Reads a SQL file with PostgreSQL's parser, and gives its names and types the meanings that PostgreSQL 15 does.
#pragma once

#include <string>

#include "engine/frontend/duet/syntax.h"
#include "engine/relational/query.h"

namespace duet {

struct BoundSql {
  relational::Query query;
  // 64 hex digits that name the file whatever its comments, spacing, line ends and the case of its unquoted words.
  std::string digest;
};

// Throws BadInput with the place, which is in the text as DecodeText gives it. Any thread may call this.
BoundSql BindSql(const SourceText& source);

}  // namespace duet
