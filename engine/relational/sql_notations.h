// How PostgreSQL prints values, with its usual settings and in UTC.
#pragma once

#include <string>

#include "engine/values/column.h"

namespace duet::relational {

// One row of a column that is no text. Any bits will do.
std::string SqlText(const Column& column, std::size_t row);

}  // namespace duet::relational
