// From a client's piece of a table to the inputs of a query.
#pragma once

#include "duet/v1/duet.pb.h"
#include "engine/values/inputs.h"

namespace duet {

// Throws BadInput, which names the table and the column.
void AddTablePiece(const v1::Table& piece, Party party, InputCollector& inputs);

}  // namespace duet
