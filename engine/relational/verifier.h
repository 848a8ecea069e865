// Checks of a query's plans, which catch a rewrite's mistake before it can become a wrong answer.
#pragma once

#include "engine/relational/query.h"

namespace duet::relational {

// Throws InternalError unless, in the views and in their kScalars, each column that is read comes from the step's
// inputs, none meets itself in a row, each step has the right inputs, and Maps lie only below padding.
void VerifyNormalised(const Query& query);

}  // namespace duet::relational
