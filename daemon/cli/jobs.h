// Showing a job, for `duet run` and `duet jobs`.
#pragma once

#include <string>

#include "daemon/cli/client.h"
#include "daemon/cli/results.h"

namespace duet {

Json JobJson(const v1::Job& job);
std::string DescribeStats(const v1::JobStats& stats);
// Reads the outputs or the views of a job that succeeded, and gives them to DeliverOutputs or DeliverViews. Returns
// false if there are none.
bool DeliverResult(const Client& client, const v1::Job& job, const std::string& file, const Json* json,
                   const std::vector<KeptColumn>& kept = {});

}  // namespace duet
