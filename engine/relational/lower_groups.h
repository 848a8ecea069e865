// Lowers the steps that aggregate rows. Groups are formed in the first of these ways that applies:
//
//   there are no keys                  reductions
//   each row is a group                nothing moves
//   one party knows everything         it combines its rows by key, in the clear
//   one party knows the keys           it sorts the rows, if it can before they are joined, and the runs are scanned
//   anything else                      a sorting network, and the same scan
#pragma once

#include "engine/relational/lowerer.h"

namespace duet::relational {

Frame LowerAggregate(Lowerer& lowerer, const Relation& relation, const Request& request);
Frame LowerFold(Lowerer& lowerer, const Relation& relation, const Request& request);

}  // namespace duet::relational
