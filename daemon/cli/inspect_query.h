// What `duet inspect` says of a query's tables and views.
#pragma once

#include "daemon/cli/inspection.h"
#include "engine/relational/outline.h"

namespace duet {

// In sentences, for a reader who approves jobs and writes none.
std::string DescribeQuery(const Inspection& inspection, const relational::QueryOutline& outline);
// An object with `tables` and `views`.
Json QueryJson(const Inspection& inspection, const relational::QueryOutline& outline);

}  // namespace duet
