// The part of PostgreSQL's grammar that the binder knows.
#pragma once

#include "engine/frontend/sql/node.h"

namespace duet::sql {

// Refuses every type of node and every field that is not listed as known, so that none can be ignored by oversight.
void CheckGrammar(const Node& statement);

}  // namespace duet::sql
