// How a query's tables enter a job: as one input for each column that is needed, which is optional unless it is NOT
// NULL. A table's inputs share its length.
#pragma once

#include "engine/relational/builder.h"
#include "engine/relational/query.h"
#include "engine/values/inputs.h"

namespace duet::relational {

// The type in which a column's values are given, and how they are written. Integers take whole machine words, and a
// text is its hash.
Type PortTypeOf(const SqlType& type);
Format FormatOf(const SqlType& type);

// Makes the signature of a bound query, and sets `input` in each column that a view reads or a key has. An input is
// named like "orders.total", and a length after its table. There is one output for each view.
Signature DeclarePorts(Query& query);

// A column's nodes, which are arrays. An integer is cut to the bits that its SQL type needs, whatever its owner gave.
Value ReadColumn(Builder& builder, const Query& query, const Signature& signature, const Shape& shape,
                 std::size_t table, std::size_t place);

}  // namespace duet::relational
