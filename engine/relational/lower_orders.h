// Lowers the steps that put rows in an order. Rows that tie are ordered by the values that later steps read, so that no
// result depends on where a row stood in its table.
#pragma once

#include "engine/relational/lowerer.h"

namespace duet::relational {

Frame LowerLimit(Lowerer& lowerer, const Relation& relation, const Request& request);
Frame LowerWindow(Lowerer& lowerer, const Relation& relation, const Request& request);

}  // namespace duet::relational
