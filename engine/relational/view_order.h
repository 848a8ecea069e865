// The order in which a view's rows are shown. It follows from their values alone.
#pragma once

#include <span>

#include "engine/relational/view_rows.h"
#include "engine/values/signature.h"

namespace duet::relational {

// The numbers of the rows, by `order` and then by all the columns, with NULL last. Texts go by their code points, and
// NaN is the greatest float.
SecretVector<std::uint32_t> OrderOfRows(const ViewRows& view, std::span<const ShownOrder> order);

}  // namespace duet::relational
