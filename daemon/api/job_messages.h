// Jobs and their outputs as API messages.
#pragma once

#include <cstddef>
#include <string>

#include "daemon/jobs/node.h"
#include "daemon/messages/values.h"

namespace duet {

JobKey ParseJobName(const std::string& name);
std::string JobName(const JobKey& key);
v1::Job::State StateMessage(JobState state);

// Without outputs.
void WriteSummary(const JobView& job, v1::Job& message);
// With the outputs, if they fit a message.
void WriteJob(Node& node, const JobView& job, v1::Job& message);

}  // namespace duet
