// Lowers a join in the way that Estimator::MethodOf names, and the Copies that come before a join on a range.
#pragma once

#include "engine/relational/lowerer.h"

namespace duet::relational {

Frame LowerJoin(Lowerer& lowerer, const Relation& relation, const Request& request, const Shape& shape);
Frame LowerCopies(Lowerer& lowerer, const Relation& relation, const Request& request);

}  // namespace duet::relational
