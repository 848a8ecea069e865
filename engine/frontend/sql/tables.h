// CREATE TABLE.
#pragma once

#include "engine/frontend/sql/context.h"

namespace duet::sql {

// Of a CreateStmt.
void DeclareTable(Context& context, const Node& statement);

}  // namespace duet::sql
