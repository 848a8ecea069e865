// `duet inspect --graph`, `--plan` and `--circuits`.
#pragma once

#include "daemon/cli/commands.h"
#include "daemon/cli/output.h"
#include "engine/planner/choice.h"

namespace duet {

// The items that a cost takes, by the name of their pool.
Json PoolUseJson(const Cost& cost);

// Prints the forms that the options ask for. The plan is the one that a job with this method would run on the default
// link. Only a query has a `relational_plan`.
void PrintForms(Computation computation, const std::string& relational_plan, const Method& method, OtSource ot,
                const InspectOptions& options, bool as_json);

}  // namespace duet
