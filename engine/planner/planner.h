// From a graph to a plan, for each kind of back end.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "engine/planner/matches.h"
#include "engine/runtime/backend.h"

namespace duet {

class Planner {
 public:
  // The cache outlives it. It reserves its memory from the cache's budget, so this and PlanFor throw as
  // Reservation::Require does.
  Planner(Computation source, CircuitCache& cache, AnswerBounds bounds = {});

  // As the front end made it.
  const Computation& source() const { return source_; }
  // These are for a back end that supports the computation.

  // False if the target's plan would give an altered querier more answers than the bounds allow.
  bool Admits(PlanTarget target) const;
  // Throws BadInput if the job would pass a limit.
  const Plan& PlanFor(PlanTarget target);
  // The most that it has needed so far, or would have with an empty cache.
  std::uint64_t peak_memory() const { return peak_memory_; }

 private:
  Plan Make(PlanTarget target);
  // The source, with its lookups replaced by matches if the target takes those.
  const Computation& SourceFor(PlanTarget::Tables tables);
  // From a simplified graph with no operation on tables.
  Plan MakeOfCircuits(const std::shared_ptr<const Computation>& computation, PlanTarget target);
  // For memory that is held until planning ends.
  void Reserve(std::uint64_t bytes);
  Tape MakeTape();
  void Compile(CircuitUse& use, Family family, std::vector<Register>& registers);

  const Computation source_;
  CircuitCache& cache_;
  const AnswerBounds bounds_;
  const bool has_tables_;
  Reservation reserved_;
  std::uint64_t peak_memory_ = 0;
  std::set<Digest> held_circuits_;
  std::optional<Computation> matched_;
  std::map<PlanTarget::Tables, std::shared_ptr<const Computation>> on_bits_;  // For both families.
  std::map<PlanTarget, Plan> plans_;
};

}  // namespace duet
