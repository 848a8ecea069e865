#include "daemon/scheduler/start.h"

#include <utility>

#include "daemon/scheduler/follower.h"
#include "daemon/scheduler/leader.h"

namespace duet {

std::unique_ptr<Scheduler> StartScheduler(Scheduler::Environment environment) {
  std::unique_ptr<Scheduler> scheduler;
  if (environment.session->leads()) {
    scheduler = std::make_unique<Leader>(std::move(environment));
  } else {
    scheduler = std::make_unique<Follower>(std::move(environment));
  }
  scheduler->StartLanes();
  return scheduler;
}

}  // namespace duet
