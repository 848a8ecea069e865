// From a query to a graph, once the lengths of its tables are known.
#pragma once

#include <functional>

#include "engine/ir/computation.h"
#include "engine/relational/query.h"

namespace duet::relational {

// The query is normalised and has no texts left. The result's output ports are the parts of its views (ViewPart), and
// then their marks. `raises` tells which lines may raise a mark, and by default all may. Throws BadInput.
Computation LowerQuery(const Query& query, const Signature& signature, const Shape& shape,
                       const std::function<bool(std::uint32_t line)>& raises = nullptr);

}  // namespace duet::relational
