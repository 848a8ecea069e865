#pragma once

#include <memory>

#include "daemon/scheduler/scheduler.h"

namespace duet {

// Starts the session's leader or its follower. Destroying the result closes the session, and waits for every lane's
// thread.
std::unique_ptr<Scheduler> StartScheduler(Scheduler::Environment environment);

}  // namespace duet
