// The plan of a job that is nothing but a checked intersection. backends/intersection/plain_lookup.h says which are.
#pragma once

#include "engine/planner/answer_bounds.h"
#include "engine/runtime/plan.h"

namespace duet {

Plan PlanWholeIntersection(const Computation& source);
bool AdmitsWholeIntersection(const AnswerBounds& bounds, const Computation& source);

}  // namespace duet
