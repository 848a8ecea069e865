// Plans a job on which both sides agree, through an offer's indexes if that costs less. Thread-safe.
#pragma once

#include <memory>
#include <optional>

#include "daemon/indexing/fetched_indexes.h"
#include "daemon/jobs/terms.h"
#include "daemon/telemetry/log.h"

namespace duet {

struct PlannedJob {
  Choice choice;
  std::shared_ptr<const Values> inputs;  // Null if they are the submission's.
};

class JobPlanner {
 public:
  JobPlanner(std::string peer, CircuitCache& circuits, ServedIndexes& served, FetchedIndexes& fetched)
      : peer_(std::move(peer)), circuits_(circuits), served_(served), fetched_(fetched) {}

  // As PlanJob. It gives nothing if the caller does not yet hold an index that the plan needs. It then calls `again`
  // when there is news of that, unless the link goes down first.
  std::optional<PlannedJob> Plan(const std::shared_ptr<const Submission>& submission, const Agreed& agreed,
                                 const FetchedIndexes::Done& again);

 private:
  std::optional<Values> InputsAtOwner(const std::shared_ptr<const Submission>& submission,
                                      const IndexedComputation& job, std::span<const wire::Index> used,
                                      const FetchedIndexes::Done& again);
  std::optional<Values> InputsAtCaller(const Submission& ours, const IndexedComputation& job,
                                       std::span<const wire::Index> used, const FetchedIndexes::Done& again);

  const std::string peer_;
  CircuitCache& circuits_;
  ServedIndexes& served_;
  FetchedIndexes& fetched_;
  LogThrottle no_room_log_;
};

}  // namespace duet
