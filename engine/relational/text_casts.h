// PostgreSQL's casts between a text and a value of another type.
#pragma once

#include <string>
#include <string_view>

#include "engine/relational/sql_type.h"
#include "engine/values/column.h"

namespace duet::relational {

// Appends the text's value to a column of the type's PortTypeOf and FormatOf. Returns false, and appends nothing, if
// PostgreSQL would raise an error, or if Duet does not read that way of writing a value: dates and times are those of
// ISO 8601, and a numeric is never NaN.
bool AppendCastOfText(std::string_view text, const SqlType& type, Column& column);

// Of a row of a column with the type's FormatOf.
std::string CastToText(const Column& column, std::size_t row);

}  // namespace duet::relational
